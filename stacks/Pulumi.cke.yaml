# The salt is for the sandbox's passphrase. Delete it before you use this stack with a backend of your own.
encryptionsalt: v1:0pjjd02zEEw=:v1:y2g5KZbTKOFrBap1:5ojshYLPwJS5FmAMuOUka35pCR5zfw==
config:
  quorate:kubeEtcdService:
    namespace: kube-system
    # Addresses that are reserved for examples. Put those of your control plane here.
    addresses: [192.0.2.11, 192.0.2.12, 192.0.2.13]
