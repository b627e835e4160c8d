---
- name: Put what came in place of a result in the form of one
  ansible.builtin.set_fact:
    gpusetup_result: "{{ gpusetup_answer.stdout | from_json if gpusetup_has_result else gpusetup_no_result }}"
  vars:
    gpusetup_has_result: "{{ (gpusetup_answer.stdout | default('')).startswith('{') }}"
    gpusetup_is_away: "{{ gpusetup_answer.unreachable | default(false) | bool }}"
    gpusetup_no_result:
      format: 1
      findings:
        - code: "{{ 'unreachable' if gpusetup_is_away else 'not-run' }}"
          severity: error
          summary: "{{ 'the host did not answer' if gpusetup_is_away else 'gpusetup could not be run' }}"
          cause: "{{ gpusetup_answer.stderr | default('') or gpusetup_answer.msg | default('') }}"
          remedy: >-
            {{ 'check that it is on, and that Ansible can log in' if gpusetup_is_away
               else 'correct what the cause names, and run the playbook again' }}

- name: Write it
  ansible.builtin.import_tasks: write_result.yml
