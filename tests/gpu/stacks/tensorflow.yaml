tensorflow: 2.20
packages: [keras, tf-keras, tensorflow-probability]
