"""Small git histories of a made-up vLLM."""

import os
import subprocess
import textwrap


class Repository:
    def __init__(self, folder):
        self.folder = folder

    @classmethod
    def started(cls, folder, sources):
        folder.mkdir(parents=True)
        repository = cls(folder)
        repository.git("init", "--initial-branch=main")
        repository.first = repository.commit("Start", {"__init__.py": "", **sources})
        return repository

    def git(self, *arguments, given=None):
        variables = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}
        variables |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        identity = "-c", "user.name=Test", "-c", "user.email=test@example.invalid"
        command = ["git", *identity, "-C", self.folder, *arguments]
        done = subprocess.run(command, input=given, env=variables, capture_output=True, check=True)
        return done.stdout.decode().strip()

    def write(self, sources):
        """By path below `vllm/`. None deletes a file."""
        for name, text in sources.items():
            path = self.folder / "vllm" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                path.unlink()
            else:
                path.write_bytes(textwrap.dedent(text).encode())

    def commit(self, subject, sources):
        self.write(sources)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--allow-empty-message", "--message", subject)
        return self.git("rev-parse", "HEAD")

    def clone(self, folder, *options):
        self.git("config", "uploadpack.allowFilter", "true")
        self.git("clone", *options, self.folder.as_uri(), folder)
        return Repository(folder)

    def state(self):
        """Every file, git's own included, with its time."""
        files = (each for each in self.folder.rglob("*") if each.is_file())
        return {each: (each.read_bytes(), each.stat().st_mtime_ns) for each in files}
