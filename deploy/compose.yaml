# Three parse servers, and a job that adds the files in $LOGS to a database:
#
#   export GANGSAW_SECRET=$(openssl rand -hex 24) LOGS=/var/log/nginx
#   docker compose up -d
#   docker compose run --rm update
#   docker compose run --rm update query "select count(*) from logs"
name: gangsaw

x-gangsaw: &gangsaw
  image: gangsaw
  environment:
    GANGSAW_SECRET: ${GANGSAW_SECRET:?set it to 16 or more characters}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  parse-servers:
    <<: *gangsaw
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    # The service's name stands for every replica.
    command: [parse-server, --gossip, "0.0.0.0:7946", --join, "parse-servers:7946"]
    deploy:
      replicas: 3
    restart: unless-stopped
    stop_grace_period: 30s

  update:
    <<: *gangsaw
    profiles: [jobs]
    depends_on: [parse-servers]
    # The group adm, which may read /var/log on Debian and Ubuntu.
    group_add: ["4"]
    command:
      - update-database
      - /logs
      - --set=log.processing.distributed.method=cluster
      - --set=log.processing.distributed.join=parse-servers:7946
    volumes:
      - ${LOGS:-../examples}:/logs:ro
      - data:/data

volumes:
  data:
