---
# In a file of its own, so that a lab with no Windows needs no ansible.windows.
- name: Restart
  ansible.windows.win_reboot:
    reboot_timeout: "{{ gpusetup_reboot_options.reboot_timeout | default(omit) }}"
