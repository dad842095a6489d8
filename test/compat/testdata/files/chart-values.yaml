backup:
  resources:
    requests: {cpu: 10m, memory: 10Mi}
