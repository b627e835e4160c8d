tensorflow: 2.15
packages: [tensorflow-addons]
