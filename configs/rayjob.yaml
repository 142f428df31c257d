# kubectl apply -f configs/rayjob.yaml
#
# Needs the KubeRay operator, the image of configs/Dockerfile, and a secret named bucket that holds
# the AWS_ variables. If the job fails, it is run again and resumes.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: minmoves
spec:
  entrypoint: minmoves solve s3://BUCKET/boards/ -o s3://BUCKET/answers/ --address auto --workers 64
  backoffLimit: 2
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    enableInTreeAutoscaling: true
    headGroupSpec:
      rayStartParams: {num-cpus: "0"}
      template:
        spec:
          containers:
            - name: head
              image: minmoves
              env: [{name: RAY_USAGE_STATS_ENABLED, value: "0"}]
              envFrom: [{secretRef: {name: bucket}}]
              resources: {limits: {cpu: 2, memory: 8Gi}}
    workerGroupSpecs:
      - groupName: solvers
        minReplicas: 0
        maxReplicas: 8
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: worker
                image: minmoves
                envFrom: [{secretRef: {name: bucket}}]
                resources: {limits: {cpu: 8, memory: 16Gi}}
