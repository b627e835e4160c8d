---
- name: Require a recipe
  ansible.builtin.assert:
    that: gpusetup_recipe_file is file
    fail_msg: Set gpusetup_recipe to a recipe's file; there is no {{ gpusetup_recipe_file }}.
    quiet: true

- name: Apply it, or in check mode plan it
  vars:
    gpusetup_job: "{{ 'plan' if ansible_check_mode else 'apply' }}"
  block:
    - name: Reach the host
      ansible.builtin.import_tasks: reach.yml

    - name: Run gpusetup
      ansible.builtin.include_tasks: "{{ gpusetup_system_tasks }}.yml"
      when: gpusetup_answer is not unreachable

    # One reboot may be for unloading nouveau, and the next for the driver.
    - name: Restart and go on
      ansible.builtin.include_tasks: resume.yml
      loop: [first, second]
      when:
        - gpusetup_reboot | bool
        - gpusetup_answer.rc | default(0) == 7
  rescue:
    - name: Take the task that failed for the answer
      ansible.builtin.set_fact:
        gpusetup_answer: "{{ ansible_failed_result }}"

- name: Keep the result
  ansible.builtin.import_tasks: record.yml

- name: Fail a host that is not done
  ansible.builtin.import_tasks: judge.yml
  when: gpusetup_fail | bool
