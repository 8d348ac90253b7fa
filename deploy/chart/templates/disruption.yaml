{{- range $component := list "gateway" "worker" }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "nexusgw.metadata" (list $ $component) | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "nexusgw.selector" (list $ $component) | nindent 6 }}
{{- end }}
