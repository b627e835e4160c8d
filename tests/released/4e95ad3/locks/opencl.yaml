pocl: true
