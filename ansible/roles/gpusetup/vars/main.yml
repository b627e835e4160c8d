---
gpusetup_here: "{{ lookup('ansible.builtin.env', 'PWD') }}"
gpusetup_is_windows: "{{ ansible_facts.os_family == 'Windows' }}"
gpusetup_system_tasks: "{{ 'windows' if gpusetup_is_windows else 'posix' }}"
gpusetup_own_binary: >-
  {{ gpusetup_windows_binary if gpusetup_is_windows
     else gpusetup_macos_binary if ansible_facts.os_family == 'Darwin' else gpusetup_binary }}
gpusetup_recipe_file: "{{ (gpusetup_here, gpusetup_recipe) | path_join }}"
gpusetup_lock_file: "{{ (gpusetup_recipe_file | splitext)[0] }}.lock"
gpusetup_inputs: >-
  {{ [] if gpusetup_job == 'probe'
     else [gpusetup_recipe_file] + ([gpusetup_lock_file] if gpusetup_lock_file is file else []) }}
gpusetup_options: >-
  {{ ['--json', '--quiet', '--system']
     + (['--home', gpusetup_home] if gpusetup_home | length else [])
     + (['--locked'] if gpusetup_lock_file is file else [])
     + (['--offline'] if gpusetup_offline | bool else [])
     + (['--activate', 'system'] if gpusetup_activate | bool else [])
     + (['--yes'] if gpusetup_consent | bool else [])
     + gpusetup_arguments }}
gpusetup_command: >-
  {{ ['probe'] if gpusetup_job == 'probe'
     else [gpusetup_job, './' ~ (gpusetup_recipe_file | basename)] + gpusetup_options }}
# Other users could read a login in an argument.
gpusetup_variables: "{{ gpusetup_environment | combine({'GPUSETUP_MIRROR': gpusetup_mirror} if gpusetup_mirror | length else {}) }}"
gpusetup_result_file: "{{ (gpusetup_here, gpusetup_results, inventory_hostname ~ '.json') | path_join }}"
gpusetup_reply: "{{ gpusetup_run.stdout | from_json if (gpusetup_run.stdout | default('')).startswith('{') else {} }}"
# A plan has no `changed`, but steps.
gpusetup_has_changed: >-
  {{ gpusetup_reply.changed | default(false)
     or gpusetup_reply.steps | default([]) | rejectattr('id', 'eq', 'verify') | list | length > 0 }}
