---
- name: Restart and run gpusetup again
  when: gpusetup_answer.rc | default(0) == 7
  block:
    - name: Restart Linux or macOS
      ansible.builtin.reboot:
        reboot_timeout: "{{ gpusetup_reboot_options.reboot_timeout | default(omit) }}"
        reboot_command: "{{ gpusetup_reboot_options.reboot_command | default(omit) }}"
        boot_time_command: "{{ gpusetup_reboot_options.boot_time_command | default(omit) }}"
      when: not gpusetup_is_windows

    - name: Restart Windows
      ansible.builtin.include_tasks: restart_windows.yml
      when: gpusetup_is_windows

    - name: Run gpusetup
      ansible.builtin.include_tasks: "{{ gpusetup_system_tasks }}.yml"
