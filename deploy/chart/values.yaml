# See docs/guides/kubernetes.md.

image:
  # Your own image, which is the Dockerfile's with your app on top. Required.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""

# MODULE:APP. With none, only the built-in services are served.
app: ""

# The Secret that holds the PostgreSQL URL, and its entry. The name is required.
database:
  secret: ""
  key: url

# Any setting of docs/reference/settings.md but host, port, database and workers.
settings:
  # HOST:PORT of Temporal's frontend. Required.
  temporal: ""
  namespace: default
  # The Nexus task queue that workflows call on. Polling needs no route from Temporal to the pods.
  poll: nexusgw
  # s3://BUCKET. Required, since pods share no disk.
  objects: ""
  # Long enough for a stopping pod to leave the Service's endpoints.
  shutdown_delay: 5s

# Secrets whose entries become variables, such as AWS_SECRET_ACCESS_KEY or TEMPORAL_API_KEY.
envFromSecrets: []
# Secrets whose entries become the files /secrets/NAME/ENTRY. These follow a change with no restart.
filesFromSecrets: []

gateway:
  replicas: 2
  resources:
    requests: { cpu: 500m, memory: 512Mi }
    # Above the setting limits.memory, which is 512 MiB for calls alone.
    limits: { memory: 1Gi }

worker:
  replicas: 2
  resources:
    requests: { cpu: 250m, memory: 512Mi }
    limits: { memory: 1Gi }

migration:
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 512Mi }

podAnnotations: {}
# Fields for the spec of every pod, such as serviceAccountName, imagePullSecrets or tolerations.
podSpec:
  # More than shutdown_delay and shutdown_grace together.
  terminationGracePeriodSeconds: 35
  automountServiceAccountToken: false
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    seccompProfile: { type: RuntimeDefault }
