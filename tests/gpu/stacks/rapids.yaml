packages: [cudf-cu12, cuml-cu12, cugraph-cu12, rmm-cu12]
