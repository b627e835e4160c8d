---
- name: Reach the host
  ansible.builtin.import_tasks: reach.yml

- name: Run gpusetup probe
  ansible.builtin.include_tasks: "{{ gpusetup_system_tasks }}.yml"
  vars:
    gpusetup_job: probe
  when: gpusetup_answer is not unreachable

- name: Fail a host that gave no description
  ansible.builtin.fail:
    msg: "{{ gpusetup_answer.stderr | default('') or gpusetup_answer.msg }}"
  when: gpusetup_answer.rc | default(1) != 0

- name: Write the machine file on the controller
  delegate_to: localhost
  become: false
  check_mode: false
  block:
    - name: Make the folder of machine files
      ansible.builtin.file:
        path: "{{ (gpusetup_here, gpusetup_machines) | path_join }}"
        state: directory
        mode: u+rwx
      changed_when: false

    - name: Write the host's file
      ansible.builtin.copy:
        content: "{{ gpusetup_answer.stdout }}\n"
        dest: "{{ (gpusetup_here, gpusetup_machines, inventory_hostname ~ '.yaml') | path_join }}"
        mode: "0644"
      changed_when: false
