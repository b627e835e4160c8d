"""Hosts in network namespaces, each with a real sshd and a link to a controller that has nginx.

No namespace has a route to anywhere else.
"""

import json
import os
import pathlib
import signal
import subprocess
import sys
import tempfile
import time

from .user import BINARY

CONTROLLER = "10.213.0.1"
MIRROR = f"http://{CONTROLLER}:8080"

SSH_OPTIONS = """-F none -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null
-o ControlMaster=auto -o ControlPersist=30"""
SSHD = """ListenAddress {address}
HostKey {folder}/key
AuthorizedKeysFile {folder}/key.pub
StrictModes no
UsePAM no
PidFile none
Subsystem sftp internal-sftp
"""
NGINX = """daemon off;
user root;
pid {folder}/nginx.pid;
events {{}}
http {{
  log_format short "$request_method $status $uri";
  access_log {folder}/access.log short;
  server {{ listen 8080; root {folder}/mirror; }}
}}
"""


def run(*arguments):
    subprocess.run(arguments, check=True)


class Lab:
    def __init__(self, folder):
        self.folder = folder
        self.sockets = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)  # A short path.
        self.namespaces, self.servers, self.hosts = [], [], {}
        self.controller = self.add_namespace("controller")
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "key")
        pathlib.Path("/run/sshd").mkdir(exist_ok=True)
        (folder / "nginx.conf").write_text(NGINX.format(folder=folder))
        nginx = ["/usr/sbin/nginx", "-e", folder / "error.log", "-c", folder / "nginx.conf"]
        self.serve(self.controller, nginx)

    def add_namespace(self, name):
        self.namespaces.append(f"gpusetup-{os.getpid()}-{name}")
        run("ip", "netns", "add", self.namespaces[-1])
        run("ip", "-n", self.namespaces[-1], "link", "set", "lo", "up")
        return self.namespaces[-1]

    def serve(self, namespace, command):
        self.servers.append(subprocess.Popen(["ip", "netns", "exec", namespace, *command]))
        end = time.monotonic() + 60
        while not subprocess.check_output(["ip", "netns", "exec", namespace, "ss", "-Hltn"]):
            assert self.servers[-1].poll() is None
            assert time.monotonic() < end
            time.sleep(0.02)

    def add_host(self, name, answers=True, **variables):
        address = f"10.213.0.{len(self.hosts) + 2}"
        namespace = self.add_namespace(name)
        link = ["link", "add", name, "type", "veth", "peer", "name", "eth0", "netns", namespace]
        run("ip", "-n", self.controller, *link)
        for side, device, own, other in (
            (self.controller, name, CONTROLLER, address),
            (namespace, "eth0", address, CONTROLLER),
        ):
            run("ip", "-n", side, "address", "add", own, "peer", other, "dev", device)
            run("ip", "-n", side, "link", "set", device, "up")
        if answers:
            settings = self.folder / f"{name}.sshd"
            settings.write_text(SSHD.format(address=address, folder=self.folder))
            # There a restart can end only the host's own processes.
            alone = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
            self.serve(namespace, [*alone, "/usr/sbin/sshd", "-D", "-f", settings])
        own = self.folder / "hosts" / name
        places = {"gpusetup_home": f"{own}/opt", "gpusetup_prefix": f"{own}/local"}
        self.hosts[name] = {"ansible_host": address} | places | variables

    def ansible(self, program, *arguments):
        command = [pathlib.Path(sys.executable).with_name(program), *arguments]
        return subprocess.run(
            ["ip", "netns", "exec", self.controller, *command],
            env={
                "PATH": os.environ["PATH"],
                "HOME": str(self.folder),
                "PWD": str(self.folder),
                "LC_ALL": "C.UTF-8",
                "ANSIBLE_PIPELINING": "1",
                "ANSIBLE_SSH_CONTROL_PATH_DIR": self.sockets.name,
            },
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )

    def play(self, playbook, *options, code=0, **variables):
        """Returns each host's line of the recap."""
        common = {
            "ansible_ssh_private_key_file": f"{self.folder}/key",
            "ansible_ssh_args": SSH_OPTIONS,
            "ansible_python_interpreter": "/usr/bin/python3",
            "ansible_remote_tmp": f"{self.folder}/tmp",
            "gpusetup_binary": str(BINARY),
        }
        inventory = self.folder / "inventory.json"
        inventory.write_text(json.dumps({"all": {"hosts": self.hosts, "vars": common}}))
        arguments = ["-i", inventory, playbook, "-e", json.dumps(variables), *options]
        result = self.ansible("ansible-playbook", *arguments)
        assert result.returncode == code, result.stdout[-6000:] + result.stderr
        lines = (line.split() for line in result.stdout.split("PLAY RECAP")[1].splitlines()[1:])
        return {words[0]: dict(word.split("=") for word in words[2:]) for words in lines if words}

    def result(self, host):
        return json.loads((self.folder / f"results/{host}.json").read_text())

    def stop(self):
        for server in self.servers:
            # nginx must get to stop its worker; unshare ignores that signal.
            server.send_signal(signal.SIGKILL if "unshare" in server.args else signal.SIGTERM)
            server.wait()
        for namespace in self.namespaces:
            run("ip", "netns", "delete", namespace)
