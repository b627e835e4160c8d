---
- name: Write the report
  ansible.builtin.command:
    argv:
      - "{{ (gpusetup_here, gpusetup_binary) | path_join }}"
      - report
      - "{{ (gpusetup_here, gpusetup_results) | path_join }}"
      - --output
      - "{{ (gpusetup_here, gpusetup_report) | path_join }}"
    expand_argument_vars: false
  check_mode: false
  changed_when: false
  register: gpusetup_totals

- name: Show the totals
  ansible.builtin.debug:
    var: gpusetup_totals.stdout
