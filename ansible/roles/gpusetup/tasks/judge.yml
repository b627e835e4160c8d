---
- name: Fail a host whose result has an error
  ansible.builtin.fail:
    msg: "{{ gpusetup_errors | map(attribute='summary') | join('; ') }}"
  vars:
    gpusetup_errors: "{{ gpusetup_result.findings | selectattr('severity', 'eq', 'error') | list }}"
  when: gpusetup_errors | length > 0
