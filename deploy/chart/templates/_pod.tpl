{{/* Each of these takes a list: the chart's context, and gateway, worker or migration. */}}

{{- define "nexusgw.selector" -}}
app.kubernetes.io/name: nexusgw
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "nexusgw.metadata" -}}
name: {{ (first .).Release.Name }}-{{ last . }}
labels: {{- include "nexusgw.selector" . | nindent 2 }}
{{- end }}

{{/* A pod, up to the end of its one container, so that whoever includes it can add to that. */}}
{{- define "nexusgw.pod" -}}
{{- $chart := first . }}
{{- $values := $chart.Values -}}
metadata:
  labels: {{- include "nexusgw.selector" . | nindent 4 }}
  annotations: {{ toJson $values.podAnnotations }}
spec:
  restartPolicy: {{ eq (last .) "migration" | ternary "Never" "Always" }}
  {{- with $values.podSpec }}{{ toYaml . | nindent 2 }}{{ end }}
  volumes:
    - { name: tmp, emptyDir: {} }
    {{- range $n, $secret := $values.filesFromSecrets }}
    - { name: secret-{{ $n }}, secret: { secretName: {{ quote $secret }} } }
    {{- end }}
  containers:
    - name: {{ last . }}
      {{- $repository := required "Set image.repository to the image that holds your app." $values.image.repository }}
      image: {{ printf "%s:%s" $repository ($values.image.tag | default $chart.Chart.AppVersion) | quote }}
      resources: {{ toJson (get $values (last .)).resources }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: { drop: [ALL] }
      volumeMounts:
        - { name: tmp, mountPath: /tmp }
        {{- range $n, $secret := $values.filesFromSecrets }}
        - { name: secret-{{ $n }}, mountPath: {{ print "/secrets/" $secret | quote }}, readOnly: true }
        {{- end }}
      {{- with $values.envFromSecrets }}
      envFrom:
        {{- range . }}
        - secretRef: { name: {{ quote . }} }
        {{- end }}
      {{- end }}
      env: {{- include "nexusgw.settings" $values | nindent 8 }}
{{- end }}

{{/* As variables, so that a change restarts the pods, and the migration needs no other object. */}}
{{- define "nexusgw.settings" -}}
{{- $_ := required "Set settings.temporal to the HOST:PORT of Temporal." .settings.temporal }}
{{- $_ = required "Set settings.objects to s3://BUCKET, since pods share no disk." .settings.objects -}}
- name: NEXUSGW_DATABASE
  valueFrom:
    secretKeyRef:
      name: {{ required "Set database.secret to the Secret that holds the PostgreSQL URL." .database.secret | quote }}
      key: {{ quote .database.key }}
{{- range $name, $value := .settings }}
{{- if has $name (list "host" "port" "database" "workers") }}
{{- fail (printf "Remove settings.%s, which the chart sets itself." $name) }}
{{- end }}
{{- if not (kindIs "invalid" $value) }}
- name: NEXUSGW_{{ upper $name }}
  {{- /* Kubernetes would expand $(NAME), and reads $$ as $. */}}
  value: {{ kindIs "string" $value | ternary $value (toJson $value) | replace "$" "$$" | quote }}
{{- end }}
{{- end }}
{{- end }}
