# kubectl create secret generic gangsaw --from-literal=secret="$(openssl rand -hex 24)"
# kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - parse-servers.yaml
  - update.yaml
images:
  # Set newName and newTag to where you pushed the image of deploy/Dockerfile.
  - name: gangsaw
    newName: gangsaw
    newTag: latest
