---
- name: Describe every host
  hosts: "{{ gpusetup_hosts | default('all') }}"
  gather_facts: false
  tasks:
    - name: Write its machine file
      ansible.builtin.import_role:
        name: gpusetup
        tasks_from: survey
