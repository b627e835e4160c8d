"""A Windows user under Wine, who runs the real gpusetup.exe."""

import functools
import io
import json
import os
import pathlib
import shutil
import subprocess
import tempfile
import zipfile

from .user import REPOSITORY, User

BUILD = pathlib.Path(os.environ.get("GPUSETUP_TEST_WINDOWS_BUILD", REPOSITORY / "build/windows"))
TOOLS = pathlib.Path(__file__).with_name("windows_tools")
NAME = "张 三"
USER_KEY = r"HKEY_CURRENT_USER\Environment"
MACHINE_KEY = r"HKEY_LOCAL_MACHINE\System\CurrentControlSet\Control\Session Manager\Environment"
KITS = r"C:\Program Files (x86)\Windows Kits\10"
INSTALLER = r"C:\Program Files (x86)\Microsoft Visual Studio\Installer"

# Root may write anywhere, and so would never be refused.
WITHOUT_PRIVILEGE = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

READ_KEY = """
import json, sys, winreg
root, path = sys.argv[1].split("\\\\", 1)
key = winreg.OpenKey(getattr(winreg, root), path)
values = (winreg.EnumValue(key, index) for index in range(winreg.QueryInfoKey(key)[1]))
print(json.dumps({name: [text, kind] for name, text, kind in values}))
"""


@functools.cache
def cross_compiled(source, *options):
    with tempfile.TemporaryDirectory() as folder:
        output = pathlib.Path(folder, "output.exe")
        subprocess.run(
            ["x86_64-w64-mingw32-gcc-posix", "-s", *options, source, "-o", output], check=True
        )
        return output.read_bytes()


def dll(version=0):
    return cross_compiled(TOOLS.with_name("fake_cuda.c"), "-shared", f"-DVERSION={version}")


def program(script):
    buffer = io.BytesIO(cross_compiled(TOOLS / "launcher.c"))
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.writestr("__main__.py", script)
    return buffer.getvalue()


def remove(folder):
    if folder.is_file():
        folder.unlink()
    elif folder.exists():
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)
        shutil.rmtree(folder)


class Wine:
    """One Windows 10, with a drive D: and a real Python for the stand-ins to run on."""

    def __init__(self, prefix, tools):
        self.prefix = prefix
        self.tools = tools
        self.environment = {
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": "-all",
            "USER": NAME,
            "HOME": str(prefix),
            "LC_ALL": "C.UTF-8",
            "PATH": "/usr/bin:/bin",
            # micromamba needs Microsoft's C library. Python 3.12 does without propsys.dll, but
            # not with Wine's, which lacks a function.
            "WINEDLLOVERRIDES": "ucrtbase,msvcp140,vcruntime140,vcruntime140_1=n,b;"
            "propsys,winedbg.exe,mscoree,mshtml=d",
        }
        prefix.mkdir(parents=True)
        self.quietly("env", "WINEDLLOVERRIDES=mscoree,mshtml=d", "wine", "wineboot", "--init")
        self.set_value(r"HKCU\Software\Wine", "Version", "win10")
        self.set_value(r"HKCU\Software\Wine\Drivers", "Graphics", "null")
        self.set_value(
            r"HKLM\SOFTWARE\WOW6432Node\Microsoft\Windows Kits\Installed Roots", "KitsRoot10", KITS
        )
        self.quietly("wineserver", "--wait")
        (prefix / "drive_d").mkdir()
        (prefix / "dosdevices/d:").symlink_to("../drive_d")
        (prefix / "drive_c/python").symlink_to(tools)
        (tools / "launcher.exe").write_bytes(cross_compiled(TOOLS / "launcher.c"))
        system = prefix / "drive_c/windows/system32"
        (system / "DriverStore/FileRepository").mkdir(parents=True, exist_ok=True)
        (system / "bcryptprimitives.dll").write_bytes(
            cross_compiled(TOOLS / "bcryptprimitives.c", "-shared")
        )
        # The Visual C++ Redistributable, as most machines have it.
        for name in ("ucrtbase", "msvcp140", "vcruntime140", "vcruntime140_1"):
            (system / f"{name}.dll").unlink(missing_ok=True)
            shutil.copy(tools / f"{name}.dll", system)
        self.quietly(*WITHOUT_PRIVILEGE, "wineserver", "--persistent")
        self.quietly("wine", "cmd", "/c", "ver")  # Its services keep the streams of the first.

    def quietly(self, *command, check=True):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.run(command, env=self.environment, check=check, timeout=300, **streams)

    def set_value(self, key, name, text, kind="REG_SZ"):
        self.quietly("wine", "reg", "add", key, "/v", name, "/t", kind, "/d", text, "/f")

    def stop(self):
        self.quietly("wineserver", "--kill")
        remove(self.prefix)


class WindowsUser(User):
    """Leaves the machine as it was found. Paths that gpusetup sees or prints are Windows' own."""

    def __init__(self, wine, environment):
        self.wine = wine
        self.environment = wine.environment | environment
        self.folder = self.file(rf"C:\users\{NAME}\project")
        self.home = self.file(rf"C:\users\{NAME}\AppData\Local\gpusetup")
        self.folder.mkdir()
        self.studios = []
        self.first_values = {key: self.registry(key) for key in (USER_KEY, MACHINE_KEY)}

    def file(self, path):
        return self.wine.prefix / f"drive_{path[0].lower()}" / path[3:].replace("\\", "/")

    def write(self, path, content=b""):
        self.file(path).parent.mkdir(parents=True, exist_ok=True)
        self.file(path).write_bytes(content)

    def command_line(self, arguments):
        return [*WITHOUT_PRIVILEGE, "wine", BUILD / "gpusetup.exe", *arguments]

    def python(self, script, *arguments):
        command = ["wine", r"C:\python\python.exe", "-I", "-Xutf8", "-c", script, *arguments]
        return self.command(command).stdout

    def registry(self, key=USER_KEY):
        """Each value's text and type, where 1 is REG_SZ and 2 is REG_EXPAND_SZ."""
        return json.loads(self.python(READ_KEY, key))

    def recipe(self, name="demo", **keys):
        return super().recipe(name, **keys).name

    def add_gpu(self, name="GeForce 940MX", driver="441.22"):
        """Drivers of that time keep nvidia-smi off the PATH, and know no `compute_cap`."""
        script = f"""import sys
if "compute_cap" in str(sys.argv):
    print('Field "compute_cap" is not a valid field to query.')
    sys.exit(2)
banner = "| NVIDIA-SMI {driver}       Driver Version: {driver}       CUDA Version: 10.2     |"
print("{driver}, {name}" if sys.argv[1:] else banner)
"""
        self.write(r"C:\Program Files\NVIDIA Corporation\NVSMI\nvidia-smi.exe", program(script))
        self.write(r"C:\windows\system32\nvcuda.dll", dll())
        self.environment["FAKE_GPU"] = "working"

    def add_sdk(self, version="10.0.17763.0"):
        self.write(rf"{KITS}\Include\{version}\um\Windows.h")

    def add_studio(self, version="15.9.28307.1", toolsets=("14.16.27023",), product="Community"):
        """On D:. Returns its folder."""
        path = rf"D:\Program Files (x86)\Microsoft Visual Studio\{version[:2]}\{product}"
        msbuild = "15.0" if version.startswith("15") else "Current"
        self.write(
            rf"{path}\MSBuild\{msbuild}\Bin\MSBuild.exe",
            program((TOOLS / "msbuild.py").read_text()),
        )
        for toolset in toolsets:
            self.write(rf"{path}\VC\Tools\MSVC\{toolset}\lib\x64\libcmt.lib")
        self.studios.append(
            {
                "installationPath": path,
                "installationVersion": version,
                "productId": f"Microsoft.VisualStudio.Product.{product}",
            }
        )
        listed = [studio for studio in self.studios if "BuildTools" not in studio["productId"]]
        every, usual = json.dumps(self.studios), json.dumps(listed)
        vswhere = f"import sys; print({every!r} if '*' in sys.argv else {usual!r})"
        self.write(rf"{INSTALLER}\vswhere.exe", program(vswhere))
        self.write(rf"{INSTALLER}\setup.exe", program((TOOLS / "studio_installer.py").read_text()))
        return path

    def tidy(self):
        for key, values in self.first_values.items():
            present = self.registry(key)
            for name in (name for name in present if present[name] != values.get(name)):
                self.wine.quietly("wine", "reg", "delete", key, "/v", name, "/f")
                if name in values:
                    kind = ("REG_SZ", "REG_EXPAND_SZ")[values[name][1] - 1]
                    self.wine.set_value(key, name, values[name][0], kind)
        for folder in (
            KITS,
            INSTALLER,
            r"C:\Program Files\NVIDIA Corporation",
            r"C:\ProgramData\gpusetup",
            r"C:\windows\system32\nvcuda.dll",
        ):
            remove(self.file(folder))
        for folder in (self.folder, self.home, *self.file("D:\\").iterdir()):
            remove(folder)
        self.file(r"C:\installer.json").unlink(missing_ok=True)
