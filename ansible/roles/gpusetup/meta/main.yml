---
galaxy_info:
  author: The gpusetup project
  description: Applies a gpusetup recipe, and keeps the result on the controller.
  license: The same as gpusetup
  min_ansible_version: "2.17"
