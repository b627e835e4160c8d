---
# Paths on the controller. A relative one starts at the folder that ansible-playbook was started in.
gpusetup_recipe: ""  # The lock beside it is taken along, and must then be up to date.
gpusetup_binary: "{{ lookup('ansible.builtin.pipe', 'command -v gpusetup') }}"  # Also writes the report.
gpusetup_macos_binary: gpusetup-macos
gpusetup_windows_binary: gpusetup.exe
gpusetup_results: results  # Gets HOST.json.
gpusetup_machines: machines  # Gets HOST.yaml from the survey.
gpusetup_report: report.html

# On each host.
gpusetup_prefix: /usr/local  # Gets bin/gpusetup, and the recipe in share/gpusetup.
gpusetup_windows_folder: C:\Program Files\gpusetup
gpusetup_home: ""  # By default the one that all users share.
gpusetup_mirror: ""
gpusetup_offline: false
gpusetup_activate: false  # Make the stack the default for every user's new logins. Needs consent.
gpusetup_consent: false  # To steps that change the whole machine, such as a driver.
gpusetup_arguments: []  # More for `gpusetup apply`, such as --strict.
gpusetup_environment: {}

gpusetup_reboot: false  # Restart a host whose new driver needs it, and go on.
gpusetup_reboot_options: {}  # reboot_timeout; on Linux and macOS also reboot_command and boot_time_command.

# The playbook has these two as well:
# gpusetup_batch: 25%         How many hosts at a time, as Ansible's `serial` takes it.
# gpusetup_max_failures: 10   With more failed hosts than this, no further batch is started.

gpusetup_fail: true  # Whether the role itself fails a host. The playbook does so after the report.
