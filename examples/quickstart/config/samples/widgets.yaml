apiVersion: shop.example.com/v1
kind: Widget
metadata:
  name: web
spec:
  image: web:1.0
  replicas: 2
---
apiVersion: shop.example.com/v1
kind: Widget
metadata:
  name: search
spec:
  image: search:2.3
  replicas: 1
