---
requires_ansible: ">=2.17.0"
