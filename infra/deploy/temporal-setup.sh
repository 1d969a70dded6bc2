# Prepares Temporal for compose.yaml. Both steps may be repeated.
set -eu

install_schema() {
  tool="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u tenon --db $1"
  $tool create
  $tool setup-schema -v 0.0
  $tool update-schema -d "/etc/temporal/schema/postgresql/v12/$2/versioned"
}

case "$1" in
  schema)
    install_schema temporal temporal
    install_schema temporal_visibility visibility
    ;;
  namespace)
    until temporal operator cluster health; do sleep 1; done
    temporal operator namespace describe -n default || temporal operator namespace create -n default --retention 7d
    # Other parts of the server learn of a new namespace a few seconds later.
    until temporal operator search-attribute list -n default; do sleep 1; done
    ;;
esac
