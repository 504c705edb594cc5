# The salt is for the sandbox's passphrase. Delete it before you use this stack with a backend of your own.
encryptionsalt: v1:0pjjd02zEEw=:v1:y2g5KZbTKOFrBap1:5ojshYLPwJS5FmAMuOUka35pCR5zfw==
config:
  quorate:lockserver:
    vitessCluster: example
  quorate:vault:
    storage:
      size: 10Gi
  quorate:mysql:
    discovery:
      enabled: true
    databases: [shop]
    users:
      app:
        databases: [shop]
