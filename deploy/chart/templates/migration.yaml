{{- $migration := list . "migration" -}}
# It runs before any pod is replaced. If it fails, the release that is running stays.
apiVersion: batch/v1
kind: Job
metadata: {{- include "nexusgw.metadata" $migration | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  template: {{- include "nexusgw.pod" $migration | nindent 4 }}
          command: [nexusgw, migrate]
