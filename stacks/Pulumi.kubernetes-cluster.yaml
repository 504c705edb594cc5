# The salt is for the sandbox's passphrase. Delete it before you use this stack with a backend of your own.
encryptionsalt: v1:0pjjd02zEEw=:v1:y2g5KZbTKOFrBap1:5ojshYLPwJS5FmAMuOUka35pCR5zfw==
config:
  quorate:kubernetesCluster:
    # These two let the stack deploy where no controller runs. With one, remove both and add `namespace: default`.
    createCrd: true
    skipAwait: true
    clusterType: kubernetes
    kubeVersion: v1.15.3
    podCIDR: 10.244.0.0/16
    serviceCIDR: 10.96.0.0/12
    # Addresses that are reserved for examples.
    externalLoadBalancer: 192.0.2.10
    masterList: [{ ip: 192.0.2.11 }]
    nodeList: [{ ip: 192.0.2.21 }, { ip: 192.0.2.22 }]
    etcdList: [{ ip: 192.0.2.11 }, { ip: 192.0.2.12 }, { ip: 192.0.2.13 }]
    # pulumi config set --secret --path kubernetesCluster.privateSSHKey < ~/.ssh/id_rsa
    privateSSHKey: PLACEHOLDER-NOT-A-KEY
