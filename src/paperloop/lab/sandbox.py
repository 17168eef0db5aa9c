"""The sandbox protocol, and its three back ends."""

import os
import shutil
import subprocess
import uuid
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Protocol

from paperloop.errors import PaperloopError
from paperloop.lab.view import View

HOW_TO_GET_ONE = (
    "Install bubblewrap (apt install bubblewrap), or Docker or Podman with the image from `docker build -t paperloop .`"
)


@dataclass(frozen=True)
class Limits:
    seconds: float = 600
    memory_bytes: int = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * 3 // 4
    disk_bytes: int = 4 << 30
    processes: int = 256
    log_bytes: int = 1 << 20


@dataclass
class Spec:
    """One start of the view's interpreter."""

    arguments: list[str]
    view: View
    stage: Path  # holds in/ to read, and out/, work/ and tmp/ to write; work/ is the working folder
    limits: Limits
    environment: dict[str, str]

    @property
    def writable(self) -> list[Path]:
        return [self.stage / name for name in ("out", "work", "tmp")]


@dataclass
class Launch:
    command: list[str]
    environment: dict[str, str]
    stop: list[str] = field(default_factory=list)  # ends what killing the command would leave running


class Sandbox(Protocol):
    name: str
    isolates: bool

    def launch(self, spec: Spec) -> Launch: ...

    def problem(self) -> str | None:
        """Try it for real, and say why it does not work."""


class Plain:
    name, isolates = "no sandbox", False

    def launch(self, spec: Spec) -> Launch:
        return Launch([spec.view.python, *spec.arguments], spec.environment)

    def problem(self) -> str | None:
        return None


class Bubblewrap:
    name, isolates = "bubblewrap", True
    _SYSTEM = (
        *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/sys", "/nix/store", "/opt/rocm"),
        *("/etc/ld.so.cache", "/etc/alternatives", "/etc/localtime", "/etc/fonts", "/etc/passwd"),
    )

    def launch(self, spec: Spec) -> Launch:
        view, limits = spec.view, spec.limits
        command = self._base()
        for scratch in ("/tmp", "/dev/shm"):
            command += ["--size", str(limits.disk_bytes), "--tmpfs", scratch]
        for device in gpu_devices():
            command += ["--dev-bind", str(device), str(device)]
        for path in view.readable:
            command += ["--ro-bind", str(path), str(path)]
        for path in view.hidden:
            command += ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", "/dev/null", str(path)]
        folders = [path for path in view.installation if path.is_dir()]
        covered = [*folders, *map(Path, self._SYSTEM)]
        files = [path for path in view.installation if not any(path.is_relative_to(c) for c in covered)]
        for path in [*dict.fromkeys(folders + files), spec.stage / "in"]:
            command += ["--ro-bind", str(path), str(path)]
        for path in spec.writable:
            command += ["--bind", str(path), str(path)]
        for path in [*filter(Path.is_dir, view.hidden), Path("/dev"), Path("/")]:
            command += ["--remount-ro", str(path)]
        command += ["--chdir", str(spec.stage / "work"), "--"]
        if Path("/usr/bin/prlimit").exists():  # a floor under the runner's own, slower, watch
            command += ["/usr/bin/prlimit", "--core=0", "--nproc=8192", f"--fsize={2 * limits.disk_bytes}"]
        return Launch([*command, view.python, *spec.arguments], spec.environment)

    def problem(self) -> str | None:
        fault = _try([*self._base(), "true"])
        if fault and ("RTM_NEWADDR" in fault or "uid map" in fault):
            return f"{fault} (on Ubuntu 24.04, load AppArmor's bwrap-userns-restrict profile)"
        return fault

    def _base(self) -> list[str]:
        command = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent", "--new-session"]
        for path in self._SYSTEM:
            command += ["--ro-bind-try", path, path]
        return [*command, "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"]


class Container:
    """Docker or Podman. The script runs on the image's own Python."""

    isolates = True

    def __init__(self, engine: str, image: str) -> None:
        self.name, self.image = engine, image

    def launch(self, spec: Spec) -> Launch:
        name, limits = f"paperloop-{uuid.uuid4().hex[:12]}", spec.limits
        command = [*self._base(), "--name", name, "--workdir", str(spec.stage / "work")]
        command += [f"--memory={limits.memory_bytes}", f"--memory-swap={limits.memory_bytes}"]
        command += [f"--pids-limit={limits.processes * 16}", f"--shm-size={limits.disk_bytes}"]  # threads count
        command += ["--tmpfs", f"/tmp:size={limits.disk_bytes}"]
        if gpu_devices():
            command += ["--gpus=all"] if self.name == "docker" else ["--device=nvidia.com/gpu=all"]
        for path in [*spec.view.readable, spec.stage / "in"]:
            command += ["--volume", f"{path}:{path}:ro"]
        for path in spec.view.hidden:
            command += (
                ["--tmpfs", f"{path}:ro{',notmpcopyup' * (self.name == 'podman')}"]
                if path.is_dir()
                else ["--volume", f"/dev/null:{path}:ro"]
            )
        for path in spec.writable:
            command += ["--volume", f"{path}:{path}"]
        for variable, value in spec.environment.items():
            command += ["--env", f"{variable}={value}"] if variable != "PATH" else []
        stop = [self.name, "rm", "--force", *(["--time=0"] if self.name == "podman" else []), name]
        return Launch([*command, self.image, *spec.arguments], dict(os.environ), stop)

    def problem(self) -> str | None:
        return _try([*self._base(), self.image, "-c", "pass"])

    def _base(self) -> list[str]:
        rootless_podman = self.name == "podman" and os.getuid() != 0
        return [
            *(self.name, "run", "--rm", "--pull=never", "--network=none", "--read-only", "--cap-drop=ALL"),
            *("--security-opt=no-new-privileges", "--entrypoint=python", f"--user={os.getuid()}:{os.getgid()}"),
            *(["--userns=keep-id"] if rootless_podman else []),
        ]


def gpu_devices() -> list[Path]:
    """NVIDIA's device files; WSL2 has only dxg, with its libraries under /usr."""
    return sorted([*Path("/dev").glob("nvidia*"), *Path("/dev").glob("dxg")])


def _try(command: list[str]) -> str | None:
    try:
        done = subprocess.run(command, capture_output=True, timeout=30, stdin=subprocess.DEVNULL, check=False)
    except FileNotFoundError:
        return "not installed"
    except (OSError, subprocess.TimeoutExpired) as error:
        return type(error).__name__
    return (done.stderr.decode(errors="replace").strip().partition("\n")[0] or "failed") if done.returncode else None


@cache
def choose(wanted: str = "auto", image: str = "paperloop") -> tuple[Sandbox, str]:
    """The sandbox to use and, when it does not isolate, why there is no better one."""
    if wanted == "none":
        return Plain(), "the sandbox setting is none"
    candidates: list[Sandbox] = [Bubblewrap(), Container("docker", image), Container("podman", image)]
    problems = []
    for sandbox in candidates:
        if wanted in ("auto", sandbox.name):
            if not (problem := sandbox.problem()):
                return sandbox, ""
            problems.append(f"{sandbox.name}: {problem}")
    if wanted != "auto":
        raise PaperloopError(f"The chosen sandbox does not work ({problems[0]}). {HOW_TO_GET_ONE}.")
    return Plain(), "; ".join(problems)
