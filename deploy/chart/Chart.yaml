apiVersion: v2
name: nexusgw
description: A Nexus gateway for Temporal, with its workers
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.25.0-0"
