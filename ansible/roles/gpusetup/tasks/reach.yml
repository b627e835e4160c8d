---
- name: Find the host's system
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", distribution]
  ignore_unreachable: true
  register: gpusetup_contact

- name: Note whether it answered
  ansible.builtin.set_fact:
    gpusetup_answer:
      unreachable: "{{ gpusetup_contact is unreachable }}"
      msg: "{{ gpusetup_contact.msg | default('') }}"
