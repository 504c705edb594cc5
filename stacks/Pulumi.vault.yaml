# The salt is for the sandbox's passphrase. Delete it before you use this stack with a backend of your own.
encryptionsalt: v1:0pjjd02zEEw=:v1:y2g5KZbTKOFrBap1:5ojshYLPwJS5FmAMuOUka35pCR5zfw==
config:
  quorate:vault:
    deletionProtection: true
    storage:
      size: 10Gi
