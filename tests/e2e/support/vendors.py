"""NVIDIA's site, a conda channel and a Python index, on loopback, in the real layouts."""

import functools
import itertools
import json
import pathlib
import subprocess
import tempfile

from .archives import Link, Program, conda_package, sha256, tar, under, wheel

# What nvcc cannot be had for here. Its output is a script made of the sources' `//run:` lines.
FAKE_NVCC = Program(
    r"""#!/bin/sh
program=a.out
for argument; do
  case $argument in *.cu | *.cpp) sources="$sources $argument" ;; esac
  [ "$previous" = -o ] && program=$argument
  previous=$argument
done
grep '^#error' $sources >&2 && exit 1
{
  echo '#!/bin/sh'
  echo "# built by $0 with $(command -v gcc): $*"
  echo '[ -n "$FAKE_GPU" ] || { echo "cudaGetDeviceCount returned 35"; exit 1; }'
  case $sources in *kernel.cu) echo 'echo squares were right' ;; esac
  sed -n 's|^//run: ||p' $sources
} >"$program"
chmod +x "$program"
"""
)


@functools.cache
def shared_object(version):
    with tempfile.TemporaryDirectory() as folder:
        output = pathlib.Path(folder, "library.so")
        source = pathlib.Path(__file__).with_name("fake_cuda.c")
        command = ["gcc", "-shared", "-fPIC", f"-DVERSION={version}", source, "-o", output]
        subprocess.run(command, check=True)
        return output.read_bytes()


def compiled(source, *options):
    """A shared library of this C source."""
    with tempfile.TemporaryDirectory() as folder:
        output = pathlib.Path(folder, "library.so")
        command = ["gcc", "-shared", "-fPIC", *options, "-xc", "-", "-o", output]
        subprocess.run(command, input=source, text=True, check=True)
        return output.read_bytes()


def library(name, soname, full, version=0):
    return {
        f"lib{name}.so.{full}": shared_object(version),
        f"lib{name}.so.{soname}": Link(f"lib{name}.so.{full}"),
        f"lib{name}.so": Link(f"lib{name}.so.{soname}"),
    }


def cuda10_libraries():
    members = {}
    for name in ("cudart", "cublas", "cufft", "curand", "cusolver", "cusparse"):
        members |= library(name, "10.0", "10.0.130", 10000)
    return members


def samples(common="Common", groups=("Samples/1_Utilities", "Samples/0_Introduction")):
    return {
        f"{common}/helper_cuda.h": "",
        f"{groups[0]}/deviceQuery/deviceQuery.cpp": "//run: echo Result = PASS\n",
        f"{groups[1]}/vectorAdd/vectorAdd.cu": "//run: echo Test PASSED; echo Done\n",
    }


class NvidiaSite:
    """Also writes the catalog that points gpusetup here."""

    def __init__(self, server, catalog, compression="xz", system="linux"):
        self.system = system
        self.compression = compression
        self.server = server
        self.catalog = catalog
        catalog.mkdir()
        self.downloads = ["component\tversion\tcuda\tos\tarch\turl\tdigest"]
        self.point_at(server.url)

    def point_at(self, base):
        rows = ["name\turl", f"cuda-archives\t{base}/cuda", f"cudnn-archives\t{base}/cudnn"]
        (self.catalog / "addresses.tsv").write_text("\n".join(rows))
        listing = "\n".join(self.downloads).replace(self.server.url, base)
        (self.catalog / "downloads.tsv").write_text(listing)

    def add_download(self, component, version, name, content, cuda="-"):
        url = self.server.add(f"/files/{name}", content)
        platform = "any\tany" if component == "samples" else f"{self.system}\tx86_64"
        self.downloads.append(
            f"{component}\t{version}\t{cuda}\t{platform}\t{url}\tsha256:{sha256(content)}"
        )
        self.point_at(self.server.url)

    def add_archive(self, product, name, version, members, variant=""):
        stem = f"{name}-linux-x86_64-{version}{variant}-archive"
        content = tar(under(stem, members | {"LICENSE": f"licence of {name}"}), self.compression)
        path = f"{name}/linux-x86_64/{stem}.tar.xz"
        self.server.add(f"/{product}/{path}", content)
        return {"relative_path": path, "sha256": sha256(content), "size": str(len(content))}

    def add_release(self, release, packages):
        manifest = {"release_date": "2025-06-05", "release_label": release}
        for name, members in packages.items():
            archive = self.add_archive("cuda", name, release, members)
            manifest[name] = {"name": name, "version": release, "linux-x86_64": archive}
        self.server.add(f"/cuda/redistrib_{release}.json", json.dumps(manifest).encode())

    def add_cudnn_release(self, version, members):
        variants = {
            "cuda12": self.add_archive("cudnn", "cudnn", version, members, "_cuda12"),
            "cuda13": self.add_archive("cudnn", "cudnn", version, {"wrong": ""}, "_cuda13"),
        }
        manifest = {"cudnn": {"version": version, "linux-x86_64": variants}}
        label = ".".join(version.split(".")[:3])
        self.server.add(f"/cudnn/redistrib_{label}.json", json.dumps(manifest).encode())

    def add_cuda12(self, release="12.9.1", runtime_version=12090, more=None):
        self.add_release(
            release,
            {
                "cuda_cudart": under("lib", library("cudart", "12", "12.9.79", runtime_version))
                | {"include/cuda_runtime.h": "", "lib/stubs/libcuda.so": shared_object(0)},
                "cuda_cccl": {"include/thrust/version.h": ""},
                "cuda_nvcc": {"bin/nvcc": FAKE_NVCC, "nvvm/bin/cicc": Program("")},
                "cuda_profiler_api": {"include/cuda_profiler_api.h": ""},
                "cuda_nvrtc": under("lib", library("nvrtc", "12", "12.9.86")),
                "libcublas": under("lib", library("cublas", "12", "12.9.1.4", runtime_version)),
                "nvidia_driver": {"lib/libcuda.so.575.57.08": "never wanted"},
            }
            | (more or {}),
        )

    def add_cudnn7(self):
        members = under("cuda/lib64", library("cudnn", "7", "7.6.5", 7605))
        content = tar(members | {"cuda/include/cudnn.h": ""}, "gz")
        self.add_download(
            "cudnn", "7.6.5.32", "cudnn-10.0-linux-x64-v7.6.5.32.tgz", content, "10.0"
        )


class Channel:
    """A conda-forge that the real micromamba solves against."""

    def __init__(self, server, name="conda-forge"):
        self.server, self.name = server, name
        self.records = {}
        self.add("libstdcxx", "16.2.0", {"lib/libstdc++.so.6": "not for the library path"})
        self.add("sysroot_linux-64", "2.17", {"sysroot/2.17": ""})
        self.add("sysroot_linux-64", "2.28", {"sysroot/2.28": ""})
        for tool in ("make", "cmake", "ninja"):
            self.add(
                tool, "4.4", {f"bin/{tool}": Program(f'#!/bin/sh\nexec /usr/bin/{tool} "$@"\n')}
            )
        for version in ("7.5.0", "14.4.0", "16.2.0"):
            script = Program(f"#!/bin/sh\necho {version}\n")
            names = (f"bin/x86_64-conda-linux-gnu-{name}" for name in ("gcc", "g++", "cc", "c++"))
            self.add("gxx_impl_linux-64", version, dict.fromkeys(names, script))

    def add(self, name, version, members, depends=(), build="0"):
        record = {
            "name": name,
            "version": version,
            "build": build,
            "build_number": 0,
            "subdir": "linux-64",
            "depends": list(depends),
        }
        stem = f"{name}-{version}-{build}"
        content = conda_package(stem, members, record)
        self.add_file(f"{stem}.conda", content)
        self.records[f"{stem}.conda"] = record | {"sha256": sha256(content), "size": len(content)}
        for subdir, records in (("linux-64", self.records), ("noarch", {})):
            index = {"info": {"subdir": subdir}, "packages": {}, "packages.conda": records}
            self.server.add(f"/{self.name}/{subdir}/repodata.json", json.dumps(index).encode())

    def add_file(self, name, content):
        self.server.add(f"/{self.name}/linux-64/{name}", content)

    def add_cuda10(self):
        libraries = under("lib", cuda10_libraries()) | {"lib/libdevice.10.bc": ""}
        self.add("cudatoolkit", "10.0.130", libraries, ["libstdcxx"])
        self.add("cudatoolkit", "10.2.89", {"lib/wrong": ""})
        cudnn = under("lib", library("cudnn", "7", "7.6.5", 7605))
        self.add("cudnn", "7.6.5.32", cudnn, ["cudatoolkit 10.0.*"], "a")
        self.add("cudnn", "7.6.5.32", {"lib/wrong": ""}, ["cudatoolkit 10.2.*"], "b")

    def add_cuda12(self):
        """CUDA 12.8, whose `lib/` holds only links into `targets/`, as on conda-forge."""
        line = ["cuda-version 12.8.*"]
        target = "targets/x86_64-linux"
        runtime = under(f"{target}/lib", library("cudart", "12", "12.8.90", 12080))
        links = {
            f"lib/{name}": Link(f"../{target}/lib/libcudart.so.12.8.90")
            for name in ("libcudart.so.12", "libcudart.so.12.8.90")
        }
        self.add("cuda-version", "12.8", {})
        self.add("cuda-cudart_linux-64", "12.8.90", runtime, line)
        self.add("cuda-cudart-dev", "12.8.90", links, [*line, "cuda-cudart_linux-64", "libstdcxx"])
        self.add("cuda-driver-dev_linux-64", "12.8.90", {}, line)
        self.add("cuda-profiler-api", "12.8.90", {}, line)
        self.add("cuda-nvvm-dev_linux-64", "12.8.93", {f"{target}/nvvm": Link("../../nvvm")}, line)
        self.add("cuda-nvcc-tools", "12.8.93", {"bin/nvcc": FAKE_NVCC, "nvvm/bin/cicc": ""}, line)
        self.add("cuda-nvcc-impl", "12.8.93", {}, ["cuda-nvcc-tools", "cuda-nvvm-dev_linux-64"])


class Index:
    """A Python index that the real uv and pip read."""

    def __init__(self, server, name="simple"):
        self.server, self.name = server, name
        self.url = f"{server.url}/{name}"

    def publish(self, project, *versions, requires=(), files=None):
        self.add(project, *(wheel(project, version, requires, files) for version in versions))

    def add(self, project, *files, dates=()):
        links = ""
        for (name, content), date in itertools.zip_longest(files, dates):
            time = f' data-upload-time="{date}T12:00:00Z"' if date else ""
            url = self.server.add(f"/{self.name}/files/{name}", content).removeprefix(
                self.server.url
            )
            links += f'<a href="{url}#sha256={sha256(content)}"{time}>{name}</a>'
        self.server.add(f"/{self.name}/{project}/", links.encode())
