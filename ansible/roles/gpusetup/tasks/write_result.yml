---
# The controller's files are no change to a host, and check mode has results too.
- name: Write the result on the controller
  delegate_to: localhost
  become: false
  check_mode: false
  block:
    - name: Make the folder of results
      ansible.builtin.file:
        path: "{{ gpusetup_result_file | dirname }}"
        state: directory
        mode: u+rwx
      changed_when: false

    - name: Write the host's file
      ansible.builtin.copy:
        content: "{{ gpusetup_result | to_nice_json }}\n"
        dest: "{{ gpusetup_result_file }}"
        mode: "0644"
      changed_when: false
