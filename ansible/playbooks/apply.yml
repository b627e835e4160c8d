---
- name: Give every host a result
  hosts: "{{ gpusetup_hosts | default('all') }}"
  gather_facts: false
  tasks:
    - name: Begin with none tried
      ansible.builtin.import_role:
        name: gpusetup
        tasks_from: begin

# No host fails here: Ansible would end the run, with no report, at a batch that failed whole.
- name: Roll the recipe out
  hosts: "{{ gpusetup_hosts | default('all') }}"
  gather_facts: false
  serial: "{{ gpusetup_batch | default('25%') }}"
  tasks:
    - name: Stop once too many have failed
      ansible.builtin.meta: end_play
      when: >-
        ansible_play_hosts_all | map('extract', hostvars, ['gpusetup_result', 'findings']) | map('selectattr', 'severity', 'eq', 'error')
        | map('rejectattr', 'code', 'in', ['not-tried', 'unreachable', 'reboot-needed']) | map('list') | select | list | length
        > gpusetup_max_failures | default(10) | int

    - name: Apply the recipe
      ansible.builtin.import_role:
        name: gpusetup
      vars:
        gpusetup_fail: false

- name: Report
  hosts: "{{ gpusetup_hosts | default('all') }}"
  gather_facts: false
  tasks:
    - name: Write one page  # noqa: run-once[task]
      ansible.builtin.import_role:
        name: gpusetup
        tasks_from: report
      delegate_to: localhost
      become: false
      run_once: true

    - name: Fail the hosts that are not done
      ansible.builtin.import_role:
        name: gpusetup
        tasks_from: judge
