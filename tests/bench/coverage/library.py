"""A library of the benchmark: its sources, and builds that owe nothing to fuzzmend."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
LLVM = Path(subprocess.check_output([HERE.parents[2] / "action/setup.sh", "--llvm-home"], text=True).strip())
OLD_CRASHES = ("crashers", "regression-inputs")

COMMON = ["-gline-tables-only", "-fno-omit-frame-pointer", "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION", "-w"]
ASAN = ["-fsanitize=address", "-fsanitize-address-use-after-scope"]
PROFILE = ["-fprofile-instr-generate", "-fcoverage-mapping", "-mllvm", "-runtime-counter-relocation"]

# The compiler, the flags for every file, and what supplies main.
BUILDS = {
    "libfuzzer": (f"{LLVM}/bin/clang", ["-O1", *ASAN, "-fsanitize=fuzzer-no-link"], ["-fsanitize=fuzzer"]),
    "afl": ("afl-clang-fast", ["-O2", *ASAN], ["-fsanitize=fuzzer"]),
    "coverage": (f"{LLVM}/bin/clang", ["-O0", *PROFILE], ["-xc", str(HERE / "replay.c")]),
}


@dataclass
class Library:
    name: str
    folder: Path
    harness: str
    mutators: list[str]
    target: str
    prepare: str = "true"
    root: str = "."
    cmake: list[str] = field(default_factory=list)
    include: list[str] = field(default_factory=list)
    link: list[str] = field(default_factory=list)

    @property
    def source(self) -> Path:
        return self.folder / "source"

    @property
    def harness_file(self) -> Path:
        return HERE / self.harness if (HERE / self.harness).exists() else self.source / self.harness

    def fetch(self, downloader: Path) -> bool:
        if self.source.exists():
            return True
        unpacked = self.folder / "unpacked"
        shutil.rmtree(unpacked, ignore_errors=True)
        self.folder.mkdir(parents=True, exist_ok=True)
        if subprocess.run([downloader, self.name, unpacked]).returncode:
            return False
        for name in OLD_CRASHES:
            for folder in list(unpacked.rglob(name)):
                shutil.rmtree(folder)
        subprocess.run(["sh", "-c", self.prepare], cwd=unpacked, check=True)
        unpacked.rename(self.source)
        return True

    def program(self, kind: str) -> Path:
        """The harness as one of BUILDS, built on first use."""
        build = self.folder / f"build-{kind}"
        program = build / "harness"
        if program.exists():
            return program
        compiler, own_flags, main = BUILDS[kind]
        flags = [*COMMON, *own_flags]
        options = [f"-DCMAKE_C_COMPILER={compiler}", f"-DCMAKE_C_FLAGS={' '.join(flags)}", *self.cmake]
        options += ["-DCMAKE_BUILD_TYPE=None", "-DBUILD_SHARED_LIBS=OFF"]
        headers = [build / "include", *(self.source / path for path in self.include)]
        build.mkdir(exist_ok=True)
        with (build / "log").open("w") as log:

            def run(*command: str | Path) -> None:
                subprocess.run(command, stdout=log, stderr=log, check=True)

            run("cmake", "-S", self.source / self.root, "-B", build, *options)
            run("cmake", "--build", build, "--target", self.target)
            files = [self.harness_file, *build.rglob("*.a"), *self.link, "-lstdc++", "-lm", "-pthread"]
            run(compiler, *flags, *(f"-I{path}" for path in headers), *files, *main, "-o", program)
        return program

    def branches(self, corpus: Path) -> int:
        """How many of the library's branches the files of a folder take, by llvm-cov."""
        program = self.program("coverage")
        with tempfile.TemporaryDirectory() as name:
            paths = "".join(f"{path}\n" for path in corpus.iterdir() if path.is_file())
            environment = os.environ | {"LLVM_PROFILE_FILE": f"{name}/%m%c.profraw"}
            subprocess.run([program], input=paths.encode(), env=environment, capture_output=True, check=True)
            merged = f"{name}/merged"
            subprocess.run(
                [LLVM / "bin/llvm-profdata", "merge", *Path(name).iterdir(), "-o", merged], check=True
            )
            ignored = f"-ignore-filename-regex={re.escape(self.harness_file.name)}$|/replay[.]c$"
            export = [LLVM / "bin/llvm-cov", "export", "-summary-only", ignored, "-instr-profile", merged]
            summary = json.loads(subprocess.check_output([*export, program]))
        return int(summary["data"][0]["totals"]["branches"]["covered"])
