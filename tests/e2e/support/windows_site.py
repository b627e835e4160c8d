"""NVIDIA's files for Windows, small but in the real layouts."""

import json
import pathlib
import subprocess
import tempfile

from .archives import as_bytes, noise, sha256, under, zipped
from .wine import dll

EXTENSIONS = "extras/visual_studio_integration/MSBuildExtensions"

PROJECT = """\ufeff<?xml version="1.0" encoding="utf-8"?>
<Project xmlns="http://schemas.microsoft.com/developer/msbuild/2003">
  <PropertyGroup>
    <ProjectName>{name}</ProjectName>
    <PlatformToolset>v141</PlatformToolset>
    <WindowsTargetPlatformVersion>10.0.15063.0</WindowsTargetPlatformVersion>
    <OutDir>../../bin/win64/Release/</OutDir>
  </PropertyGroup>
  <Import Project="$(CUDAPropsPath)\\CUDA 10.0.props" />
  <ItemDefinitionGroup>
    <ClCompile>
      <AdditionalIncludeDirectories>./;../../common/inc;</AdditionalIncludeDirectories>
    </ClCompile>
    <CudaCompile><CodeGeneration>compute_30,sm_30;compute_75,sm_75;</CodeGeneration></CudaCompile>
  </ItemDefinitionGroup>
  <ItemGroup><CudaCompile Include="{name}.cu" /></ItemGroup>
  <Import Project="$(CUDAPropsPath)\\CUDA 10.0.targets" />
</Project>
"""


def self_extractor(members, *method):
    """A program of about the real one's size, which also holds the signature that it looks for."""
    with tempfile.TemporaryDirectory() as folder:
        for path, content in members.items():
            file = pathlib.Path(folder, "tree", path)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(as_bytes(content))
        command = ["7zz", "a", *(method or ("-m0=LZMA2", "-mf=BCJ2")), "../made.7z", "."]
        subprocess.run(command, cwd=f"{folder}/tree", check=True, capture_output=True)
        stub = b"MZ" + noise(200_000) + b"7z\xbc\xaf\x27\x1c" + noise(800_000, seed=1)
        return stub + pathlib.Path(folder, "made.7z").read_bytes() + b"a code signature"


def msbuild_files(line, content):
    names = [f"CUDA {line}.{kind}" for kind in ("props", "targets", "xml")]
    return dict.fromkeys([*names, f"Nvda.Build.CudaTasks.v{line}.dll"], content)


def samples(with_projects=True):
    members = {"common/inc/helper_cuda.h": ""}
    for folder, verdict in (
        ("1_Utilities/deviceQuery", "Result = PASS"),
        ("0_Simple/vectorAdd", "Test PASSED"),
    ):
        name = folder.split("/")[1]
        members[f"{folder}/{name}.cu"] = f"#include <helper_cuda.h>\n//run: {verdict}\n"
        if with_projects:
            members[f"{folder}/{name}_vs2017.vcxproj"] = PROJECT.format(name=name)
    return members


def cuda10_installer(edition="first", method=()):
    members = {
        "setup.exe": "never run",
        "Display.Driver/nvcuda64.dl_": "left out",
        "GFExperience/bin/NVIDIA GeForce Experience.exe": "left out",
        "PhysX/bin/PhysXLoader.dll": "left out",
        "nvcc/nvcc.nvi": "left out",
        "nvcc/bin/nvcc.exe": edition,
        "nvcc/include/cuda_runtime.h": "",
        "nvcc/lib/x64/cudart_static.lib": "",
        "cupti/extras/CUPTI/libx64/cupti64_100.dll": dll(),
        "cublas_dev/include/cublas.h": "",
    }
    for name in ("cudart", "cublas", "cufft", "curand", "cusolver", "cusparse"):
        members[f"{name}/bin/{name}64_100.dll"] = dll(10000)
    members |= under(f"CUDAVisualStudioIntegration/{EXTENSIONS}", msbuild_files("10.0", edition))
    return self_extractor(members | under("CUDASamples", samples()), *method)


def add_cuda10(site):
    site.add_download("cuda", "10.0.130", "cuda_10.0.130_411.31_win10", cuda10_installer())
    cudnn = {"bin/cudnn64_7.dll": dll(7605), "include/cudnn.h": "", "lib/x64/cudnn.lib": ""}
    name = "cudnn-10.0-windows10-x64-v7.6.5.32.zip"
    site.add_download("cudnn", "7.6.5.32", name, zipped(under("cuda", cudnn)), "10.0")


def add_cuda12(site):
    """CUDA 12.9 as component archives, with a cuDNN that needs zlibwapi.dll."""
    packages = {
        "cuda_cudart": {"bin/cudart64_12.dll": dll(12090), "lib/x64/cudart_static.lib": ""},
        "cuda_nvcc": {"bin/nvcc.exe": ""},
        "cuda_profiler_api": {"include/cuda_profiler_api.h": ""},
        "cuda_nvrtc": {"bin/nvrtc64_120_0.dll": dll()},
        "libcublas": {"bin/cublas64_12.dll": dll(12090)},
        "visual_studio_integration": under(EXTENSIONS[7:], msbuild_files("12.9", "")),
    }
    manifest = {}
    for name, members in packages.items():
        stem = f"{name}-windows-x86_64-12.9.1-archive"
        content = zipped(under(stem, members | {"LICENSE": ""}))
        site.server.add(f"/cuda/{stem}.zip", content)
        archive = {"relative_path": f"{stem}.zip", "sha256": sha256(content)}
        manifest[name] = {"version": "12.9.1", "windows-x86_64": archive}
    site.server.add("/cuda/redistrib_12.9.1.json", json.dumps(manifest).encode())
    stem = "cudnn-windows-x86_64-8.9.7.29_cuda12-archive"
    cudnn = under(stem, {"bin/cudnn64_8.dll": dll(8907), "lib/cudnn.lib": ""})
    site.add_download("cudnn", "8.9.7.29", f"{stem}.zip", zipped(cudnn), "12")
