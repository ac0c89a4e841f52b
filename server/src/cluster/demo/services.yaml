apiVersion: v1
kind: Service
metadata: {name: cart, namespace: shop}
spec: {selector: {app: cart}, ports: [{port: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: checkout, namespace: shop}
spec: {selector: {app: checkout}, ports: [{port: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: recommendations, namespace: shop}
spec: {selector: {app: recommendations}, ports: [{port: 9000}]}
---
apiVersion: v1
kind: Service
metadata: {name: search, namespace: shop}
spec: {selector: {app: search}, ports: [{port: 9200}]}
---
apiVersion: v1
kind: Service
metadata: {name: storefront, namespace: shop}
spec: {selector: {app: storefront}, ports: [{port: 3000}]}
---
apiVersion: v1
kind: Service
metadata: {name: payments, namespace: shop}
spec: {selector: {app: payments}, ports: [{port: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: orders-db, namespace: data}
spec: {selector: {app: orders-db}, ports: [{port: 5432}]}
---
apiVersion: v1
kind: Service
metadata: {name: log-shipper, namespace: platform}
spec: {selector: {app: log-shipper}, ports: [{port: 8686}]}
---
apiVersion: v1
kind: Service
metadata: {name: gift-cards, namespace: backoffice}
spec: {selector: {app: gift-cards}, ports: [{port: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: gallery, namespace: media}
spec: {selector: {app: gallery}, ports: [{port: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: resizer, namespace: media}
spec: {selector: {app: resizer}, ports: [{port: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: blob-store, namespace: media}
spec: {selector: {app: blob-store}, ports: [{port: 9000}]}
---
apiVersion: v1
kind: Service
metadata: {name: captions, namespace: media}
spec: {selector: {app: captions}, ports: [{port: 80, targetPort: web}]}
