---
# Only `apply` leaves anything on the host. The other jobs run from a temporary folder.
- name: Run gpusetup on Linux or macOS
  check_mode: false
  vars:
    gpusetup_stays: "{{ gpusetup_job == 'apply' }}"
    gpusetup_place: "{{ gpusetup_prefix if gpusetup_stays else gpusetup_temporary.path }}"
  block:
    - name: Make a temporary folder
      ansible.builtin.tempfile:
        state: directory
      register: gpusetup_temporary
      changed_when: false
      when: not gpusetup_stays

    - name: Make its folders
      ansible.builtin.file:
        path: "{{ gpusetup_place }}/{{ gpusetup_folder }}"
        state: directory
        mode: a+rx
      loop: [bin, share/gpusetup]
      loop_control:
        loop_var: gpusetup_folder
      register: gpusetup_copy
      changed_when: gpusetup_stays and gpusetup_copy is changed

    - name: Copy the program
      ansible.builtin.copy:
        src: "{{ (gpusetup_here, gpusetup_own_binary) | path_join }}"
        dest: "{{ gpusetup_place }}/bin/gpusetup"
        mode: "0755"
      register: gpusetup_copy
      changed_when: gpusetup_stays and gpusetup_copy is changed

    - name: Copy the recipe and its lock
      ansible.builtin.copy:
        src: "{{ gpusetup_input }}"
        dest: "{{ gpusetup_place }}/share/gpusetup/"
        mode: "0600"  # A recipe may hold a login.
      loop: "{{ gpusetup_inputs }}"
      loop_control:
        loop_var: gpusetup_input
      register: gpusetup_copy
      changed_when: gpusetup_stays and gpusetup_copy is changed

    - name: Delete a lock that the recipe no longer has
      ansible.builtin.file:
        path: "{{ gpusetup_place }}/share/gpusetup/{{ gpusetup_lock_file | basename }}"
        state: absent
      when: gpusetup_stays and gpusetup_lock_file is not file

    - name: Run gpusetup
      ansible.builtin.command:
        argv: "{{ [gpusetup_place ~ '/bin/gpusetup'] + gpusetup_command }}"
        chdir: "{{ gpusetup_place }}/share/gpusetup"
        expand_argument_vars: false
      environment: "{{ gpusetup_variables }}"
      ignore_unreachable: true
      register: gpusetup_run
      failed_when: false
      changed_when: gpusetup_has_changed

    - name: Take its answer
      ansible.builtin.set_fact:
        gpusetup_answer: "{{ gpusetup_run }}"
  always:
    - name: Delete the temporary folder
      ansible.builtin.file:
        path: "{{ gpusetup_temporary.path }}"
        state: absent
      changed_when: false
      when: gpusetup_temporary.path is defined
