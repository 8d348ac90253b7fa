{{- $gateway := list . "gateway" }}
{{- $scheme := .Values.settings.tls | empty | ternary "HTTP" "HTTPS" -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "nexusgw.metadata" $gateway | nindent 2 }}
spec:
  replicas: {{ .Values.gateway.replicas }}
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  selector:
    matchLabels: {{- include "nexusgw.selector" $gateway | nindent 6 }}
  template: {{- include "nexusgw.pod" $gateway | nindent 4 }}
          command: {{ list "nexusgw" "serve" .Values.app "--host=0.0.0.0" "--port=8480" "--no-workers" | compact | toJson }}
          ports:
            - { name: http, containerPort: 8480 }
          startupProbe:
            httpGet: { port: http, scheme: {{ $scheme }}, path: /healthz }
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: { port: http, scheme: {{ $scheme }}, path: /healthz }
            timeoutSeconds: 5
            failureThreshold: 6
          # Synchronous operations and replays work without Temporal, so it does not count.
          readinessProbe:
            httpGet: { port: http, scheme: {{ $scheme }}, path: "/readyz?exclude=temporal" }
            periodSeconds: 5
            timeoutSeconds: 3
---
apiVersion: v1
kind: Service
metadata:
  name: {{ quote .Release.Name }}
  labels: {{- include "nexusgw.selector" $gateway | nindent 4 }}
spec:
  selector: {{- include "nexusgw.selector" $gateway | nindent 4 }}
  ports:
    - { name: {{ lower $scheme }}, port: 8480, targetPort: http }
