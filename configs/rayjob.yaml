# kubectl apply -f configs/rayjob.yaml
#
# It needs the KubeRay operator from 1.5.1, the image of configs/Dockerfile in a registry that your
# cluster can reach, and a secret named bucket that holds the AWS_ variables.
#
# KubeRay takes any exit code but 0 for a failure, and runs the job again. With --exit-zero, a
# `bounded` row is no failure. With --update, the next try carries on, even from a finished output.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: minmoves
spec:
  entrypoint: minmoves solve s3://BUCKET/boards/ -o s3://BUCKET/answers/ --address auto --workers 64 --update --exit-zero
  backoffLimit: 2
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: "2.61.0" # This must be the version in the image.
    authOptions: {mode: token} # Without a token, Ray does not start.
    enableInTreeAutoscaling: true
    headGroupSpec:
      rayStartParams: {num-cpus: "0"}
      template:
        spec:
          containers:
            - name: head
              image: REGISTRY/minmoves:0.3.0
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
                image: REGISTRY/minmoves:0.3.0
                envFrom: [{secretRef: {name: bucket}}]
                resources: {limits: {cpu: 8, memory: 16Gi}}
