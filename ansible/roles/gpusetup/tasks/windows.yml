---
# Only `apply` leaves anything on the host. The other jobs run from a temporary folder.
- name: Run gpusetup on Windows
  check_mode: false
  vars:
    gpusetup_stays: "{{ gpusetup_job == 'apply' }}"
    gpusetup_place: "{{ gpusetup_windows_folder if gpusetup_stays else gpusetup_temporary.path }}"
  block:
    - name: Make a temporary folder
      ansible.windows.win_tempfile:
        state: directory
      register: gpusetup_temporary
      changed_when: false
      when: not gpusetup_stays

    - name: Make its folder
      ansible.windows.win_file:
        path: "{{ gpusetup_place }}"
        state: directory

    - name: Copy the program
      ansible.windows.win_copy:
        src: "{{ (gpusetup_here, gpusetup_own_binary) | path_join }}"
        dest: '{{ gpusetup_place }}\gpusetup.exe'
      register: gpusetup_copy
      changed_when: gpusetup_stays and gpusetup_copy is changed

    - name: Copy the recipe and its lock
      ansible.windows.win_copy:
        src: "{{ gpusetup_input }}"
        dest: '{{ gpusetup_place }}\{{ gpusetup_input | basename }}'
      loop: "{{ gpusetup_inputs }}"
      loop_control:
        loop_var: gpusetup_input
      register: gpusetup_copy
      changed_when: gpusetup_stays and gpusetup_copy is changed

    - name: Delete a lock that the recipe no longer has
      ansible.windows.win_file:
        path: '{{ gpusetup_place }}\{{ gpusetup_lock_file | basename }}'
        state: absent
      when: gpusetup_stays and gpusetup_lock_file is not file

    - name: Put the program on PATH
      ansible.windows.win_path:
        elements: "{{ gpusetup_place }}"
      when: gpusetup_stays

    - name: Run gpusetup
      ansible.windows.win_command:
        argv: "{{ [gpusetup_place ~ '/gpusetup.exe'] + gpusetup_command }}"
        chdir: "{{ gpusetup_place }}"
        output_encoding_override: utf-8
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
      ansible.windows.win_file:
        path: "{{ gpusetup_temporary.path }}"
        state: absent
      changed_when: false
      when: gpusetup_temporary.path is defined
