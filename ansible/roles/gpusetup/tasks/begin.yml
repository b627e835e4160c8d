---
# So that no host is missing from the report, or in it with the result of an earlier run.
- name: Note that the host has no result yet
  ansible.builtin.set_fact:
    gpusetup_result:
      format: 1
      findings:
        - code: not-tried
          severity: error
          summary: the roll-out did not get to the end of this host
          cause: too many hosts had failed before its batch, or it was lost on the way
          remedy: run the playbook again

- name: Write that
  ansible.builtin.import_tasks: write_result.yml
