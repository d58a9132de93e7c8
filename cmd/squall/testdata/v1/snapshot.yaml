apiVersion: squall/v1
kind: Scenario
description: The settled cluster of v1, from which later releases must carry on.
restore: true
seed: 1
steps: []
manifests:
  - apiVersion: patterns.squall.test/v1
    kind: Website
    metadata:
      annotations:
        squall.test/made-by: user
      creationTimestamp: "2027-01-01T00:00:01Z"
      generation: 1
      name: blog
      namespace: default
      uid: 7b5bbeb5-a332-480f-b9b8-ca05ed9b0af6
    spec:
      logging:
        level: info
      replicas: 1
    status:
      phase: Ready
  - apiVersion: v1
    kind: ServiceAccount
    metadata:
      annotations:
        squall.test/made-by: operator
      creationTimestamp: "2027-01-01T00:00:01Z"
      labels:
        patterns.squall.test/owner: blog
      name: blog
      namespace: default
      ownerReferences:
        - apiVersion: patterns.squall.test/v1
          blockOwnerDeletion: true
          controller: true
          kind: Website
          name: blog
          uid: 7b5bbeb5-a332-480f-b9b8-ca05ed9b0af6
      uid: 2207f861-e9da-455e-9ca8-9471a7b9595d
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      annotations:
        squall.test/made-by: operator
      creationTimestamp: "2027-01-01T00:00:01Z"
      labels:
        patterns.squall.test/owner: blog
      name: blog
      namespace: default
      ownerReferences:
        - apiVersion: patterns.squall.test/v1
          blockOwnerDeletion: true
          controller: true
          kind: Website
          name: blog
          uid: 7b5bbeb5-a332-480f-b9b8-ca05ed9b0af6
      uid: 1f94ff21-0575-4e24-aa19-dead31cdccde
    rules:
      - apiGroups:
          - ""
        resources:
          - configmaps
        verbs:
          - get
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      annotations:
        squall.test/made-by: operator
      creationTimestamp: "2027-01-01T00:00:01Z"
      labels:
        patterns.squall.test/owner: blog
      name: blog
      namespace: default
      ownerReferences:
        - apiVersion: patterns.squall.test/v1
          blockOwnerDeletion: true
          controller: true
          kind: Website
          name: blog
          uid: 7b5bbeb5-a332-480f-b9b8-ca05ed9b0af6
      uid: e3251246-fdb6-4180-8cb7-341cbbcde2d7
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: blog
    subjects:
      - kind: ServiceAccount
        name: blog
        namespace: default
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      annotations:
        deployment.kubernetes.io/revision: "1"
        squall.test/made-by: operator
      creationTimestamp: "2027-01-01T00:00:01Z"
      generation: 1
      labels:
        patterns.squall.test/owner: blog
      name: blog
      namespace: default
      ownerReferences:
        - apiVersion: patterns.squall.test/v1
          blockOwnerDeletion: true
          controller: true
          kind: Website
          name: blog
          uid: 7b5bbeb5-a332-480f-b9b8-ca05ed9b0af6
      uid: 42316089-09cc-4c82-88be-bbec3f9a2d72
    spec:
      progressDeadlineSeconds: 600
      replicas: 1
      revisionHistoryLimit: 10
      selector:
        matchLabels:
          patterns.squall.test/owner: blog
      strategy:
        rollingUpdate:
          maxSurge: 25%
          maxUnavailable: 25%
        type: RollingUpdate
      template:
        metadata:
          labels:
            patterns.squall.test/owner: blog
        spec:
          containers:
            - args:
                - --log-level=info
              image: server
              imagePullPolicy: Always
              name: server
              resources: {}
              terminationMessagePath: /dev/termination-log
              terminationMessagePolicy: File
          dnsPolicy: ClusterFirst
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          serviceAccount: blog
          serviceAccountName: blog
          terminationGracePeriodSeconds: 30
    status:
      availableReplicas: 1
      conditions:
        - lastTransitionTime: "2027-01-01T00:00:02Z"
          lastUpdateTime: "2027-01-01T00:00:02Z"
          message: Deployment has minimum availability.
          reason: MinimumReplicasAvailable
          status: "True"
          type: Available
        - lastTransitionTime: "2027-01-01T00:00:01Z"
          lastUpdateTime: "2027-01-01T00:00:02Z"
          message: ReplicaSet "blog-7d84cf8b9" has successfully progressed.
          reason: NewReplicaSetAvailable
          status: "True"
          type: Progressing
      observedGeneration: 1
      readyReplicas: 1
      replicas: 1
      updatedReplicas: 1
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata:
      annotations:
        deployment.kubernetes.io/desired-replicas: "1"
        deployment.kubernetes.io/max-replicas: "2"
        deployment.kubernetes.io/revision: "1"
        squall.test/made-by: cluster
      creationTimestamp: "2027-01-01T00:00:01Z"
      generation: 1
      labels:
        patterns.squall.test/owner: blog
        pod-template-hash: 7d84cf8b9
      name: blog-7d84cf8b9
      namespace: default
      ownerReferences:
        - apiVersion: apps/v1
          blockOwnerDeletion: true
          controller: true
          kind: Deployment
          name: blog
          uid: 42316089-09cc-4c82-88be-bbec3f9a2d72
      uid: 31eafee9-4c26-4732-899b-062a820f0de4
    spec:
      replicas: 1
      selector:
        matchLabels:
          patterns.squall.test/owner: blog
          pod-template-hash: 7d84cf8b9
      template:
        metadata:
          labels:
            patterns.squall.test/owner: blog
            pod-template-hash: 7d84cf8b9
        spec:
          containers:
            - args:
                - --log-level=info
              image: server
              imagePullPolicy: Always
              name: server
              resources: {}
              terminationMessagePath: /dev/termination-log
              terminationMessagePolicy: File
          dnsPolicy: ClusterFirst
          restartPolicy: Always
          schedulerName: default-scheduler
          securityContext: {}
          serviceAccount: blog
          serviceAccountName: blog
          terminationGracePeriodSeconds: 30
    status:
      availableReplicas: 1
      fullyLabeledReplicas: 1
      observedGeneration: 1
      readyReplicas: 1
      replicas: 1
  - apiVersion: v1
    kind: Pod
    metadata:
      annotations:
        squall.test/made-by: cluster
      creationTimestamp: "2027-01-01T00:00:01Z"
      generateName: blog-7d84cf8b9-
      generation: 1
      labels:
        patterns.squall.test/owner: blog
        pod-template-hash: 7d84cf8b9
      name: blog-7d84cf8b9-cnbf6
      namespace: default
      ownerReferences:
        - apiVersion: apps/v1
          blockOwnerDeletion: true
          controller: true
          kind: ReplicaSet
          name: blog-7d84cf8b9
          uid: 31eafee9-4c26-4732-899b-062a820f0de4
      uid: 54ac6ff6-59de-444b-ba9b-ff34eee6f338
    spec:
      containers:
        - args:
            - --log-level=info
          image: server
          imagePullPolicy: Always
          name: server
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
            - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
              name: kube-api-access-d8d6c
              readOnly: true
      dnsPolicy: ClusterFirst
      enableServiceLinks: true
      nodeName: node-3
      preemptionPolicy: PreemptLowerPriority
      priority: 0
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      serviceAccount: blog
      serviceAccountName: blog
      terminationGracePeriodSeconds: 30
      tolerations:
        - effect: NoExecute
          key: node.kubernetes.io/not-ready
          operator: Exists
          tolerationSeconds: 300
        - effect: NoExecute
          key: node.kubernetes.io/unreachable
          operator: Exists
          tolerationSeconds: 300
      volumes:
        - name: kube-api-access-d8d6c
          projected:
            defaultMode: 420
            sources:
              - serviceAccountToken:
                  expirationSeconds: 3607
                  path: token
              - configMap:
                  items:
                    - key: ca.crt
                      path: ca.crt
                  name: kube-root-ca.crt
              - downwardAPI:
                  items:
                    - fieldRef:
                        apiVersion: v1
                        fieldPath: metadata.namespace
                      path: namespace
    status:
      conditions:
        - lastProbeTime: null
          lastTransitionTime: "2027-01-01T00:00:02Z"
          observedGeneration: 1
          status: "True"
          type: PodReadyToStartContainers
        - lastProbeTime: null
          lastTransitionTime: "2027-01-01T00:00:01Z"
          observedGeneration: 1
          status: "True"
          type: Initialized
        - lastProbeTime: null
          lastTransitionTime: "2027-01-01T00:00:02Z"
          observedGeneration: 1
          status: "True"
          type: Ready
        - lastProbeTime: null
          lastTransitionTime: "2027-01-01T00:00:02Z"
          observedGeneration: 1
          status: "True"
          type: ContainersReady
        - lastProbeTime: null
          lastTransitionTime: "2027-01-01T00:00:01Z"
          observedGeneration: 1
          status: "True"
          type: PodScheduled
      containerStatuses:
        - containerID: containerd://0000000000000000000000000000000000000000000000010000000000000001
          image: server
          imageID: server@sha256:b3eacd33433b31b5252351032c9b3e7a2e7aa7738d5decdf0dd6c62680853c06
          lastState: {}
          name: server
          ready: true
          resources: {}
          restartCount: 0
          started: true
          state:
            running:
              startedAt: "2027-01-01T00:00:02Z"
      hostIP: 172.18.0.4
      hostIPs:
        - ip: 172.18.0.4
      observedGeneration: 1
      phase: Running
      podIP: 10.244.0.2
      podIPs:
        - ip: 10.244.0.2
      qosClass: BestEffort
      startTime: "2027-01-01T00:00:01Z"
