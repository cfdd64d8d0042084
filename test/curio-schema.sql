-- The part of Curio's schema that Fleetwarden reads, with the names and types of Curio's main branch in
-- August 2026. For tests only: the real tables have more columns.
CREATE SCHEMA curio;
SET search_path = curio;

CREATE TABLE harmony_machines (
  id serial PRIMARY KEY,
  host_and_port varchar(300) NOT NULL,
  last_contact timestamptz NOT NULL,
  unschedulable boolean DEFAULT false
);

CREATE TABLE harmony_machine_details (
  machine_id integer UNIQUE REFERENCES harmony_machines ON DELETE CASCADE,
  machine_name text,
  tasks text,
  version text
);

CREATE TABLE harmony_task (
  id serial PRIMARY KEY,
  name varchar(16) NOT NULL,
  owner_id integer REFERENCES harmony_machines ON DELETE SET NULL,
  posted_time timestamptz NOT NULL
);

CREATE TABLE harmony_task_history (
  id serial PRIMARY KEY,
  task_id integer NOT NULL,
  name varchar(16) NOT NULL,
  completed_by_host_and_port varchar(300) NOT NULL,
  posted timestamptz NOT NULL,
  work_start timestamptz NOT NULL,
  work_end timestamptz NOT NULL,
  result boolean NOT NULL,
  err varchar
);

CREATE TABLE sectors_sdr_pipeline (
  sp_id bigint DEFAULT 1000,
  sector_number bigserial,
  after_sdr boolean NOT NULL DEFAULT false,
  after_tree_r boolean NOT NULL DEFAULT false,
  seed_epoch bigint,
  task_id_porep bigint,
  after_porep boolean NOT NULL DEFAULT false,
  failed boolean NOT NULL DEFAULT false,
  start_epoch bigint,
  PRIMARY KEY (sp_id, sector_number)
);

CREATE TABLE sectors_sdr_initial_pieces (
  sp_id bigint DEFAULT 1000,
  sector_number bigint,
  f05_deal_start_epoch bigint,
  direct_start_epoch bigint
);

CREATE TABLE sectors_snap_pipeline (
  sp_id bigint DEFAULT 1000,
  sector_number bigserial,
  after_encode boolean NOT NULL DEFAULT false,
  task_id_prove bigint,
  after_prove boolean NOT NULL DEFAULT false,
  failed boolean NOT NULL DEFAULT false,
  PRIMARY KEY (sp_id, sector_number)
);

CREATE TABLE sectors_snap_initial_pieces (
  sp_id bigint DEFAULT 1000,
  sector_number bigint,
  direct_start_epoch bigint
);

CREATE TABLE proofshare_queue (
  service_id bigserial,
  obtained_at timestamptz,
  compute_task_id bigint,
  compute_done boolean NOT NULL DEFAULT false
);

CREATE TABLE proofshare_meta (enabled boolean NOT NULL DEFAULT false);
INSERT INTO proofshare_meta DEFAULT VALUES;

CREATE TABLE proofshare_client_requests (
  sp_id bigint DEFAULT 1000,
  sector_num bigint,
  request_type text NOT NULL,
  done boolean NOT NULL DEFAULT false
);

CREATE TABLE storage_path (storage_id varchar PRIMARY KEY, urls varchar);

CREATE TABLE sector_path_url_liveness (
  storage_id text REFERENCES storage_path ON DELETE CASCADE,
  url text,
  last_checked timestamptz NOT NULL,
  last_live timestamptz,
  last_dead timestamptz,
  last_dead_reason text,
  PRIMARY KEY (storage_id, url)
);
