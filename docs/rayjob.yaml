# One study as a KubeRay job. docs/cluster.md says what the image and the volume must hold.
# It needs KubeRay 1.5.1 or later, for `authOptions`.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: mmray
spec:
  entrypoint: mmray run /data/study.yaml --out /data/results
  shutdownAfterJobFinishes: true
  backoffLimit: 2  # A new attempt resumes from the volume.
  rayClusterSpec:
    rayVersion: "2.61.0"
    enableInTreeAutoscaling: true
    autoscalerOptions:
      idleTimeoutSeconds: 180
    authOptions:
      mode: token
    headGroupSpec:
      rayStartParams:
        num-cpus: "1"
        disable-usage-stats: "true"
      template:
        spec:
          containers:
            - name: ray-head
              image: &image registry.example.org/mmray:0.2.0
              resources:
                limits: {cpu: "4", memory: 16Gi}
              volumeMounts:
                - {name: data, mountPath: /data}
          volumes:
            - name: data
              persistentVolumeClaim: {claimName: mmray-data}
    workerGroupSpecs:
      - groupName: workers
        replicas: 0
        minReplicas: 0
        maxReplicas: 8
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: ray-worker
                image: *image
                resources:
                  limits: {cpu: "16", memory: 32Gi}
