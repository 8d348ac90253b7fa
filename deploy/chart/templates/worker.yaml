{{- $worker := list . "worker" -}}
# A worker has no port to probe. It ends if it cannot go on, and is then restarted.
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "nexusgw.metadata" $worker | nindent 2 }}
spec:
  replicas: {{ .Values.worker.replicas }}
  selector:
    matchLabels: {{- include "nexusgw.selector" $worker | nindent 6 }}
  template: {{- include "nexusgw.pod" $worker | nindent 4 }}
          command: {{ list "nexusgw" "worker" .Values.app | compact | toJson }}
