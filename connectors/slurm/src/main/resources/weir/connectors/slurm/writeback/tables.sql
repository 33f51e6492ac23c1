create table if not exists job_summary (
  id bigint not null auto_increment primary key,
  cluster varchar(40) not null,
  jobid bigint not null,
  admin_comment longtext,
  total_time double,
  gpus int,
  created_at timestamp not null default current_timestamp,
  updated_at timestamp not null default current_timestamp on update current_timestamp,
  unique key (cluster, jobid)
);

create table if not exists job_nodes (
  id bigint not null auto_increment primary key,
  job_summary_id bigint not null,
  node_name varchar(255) not null,
  cpus int,
  total_memory bigint,
  used_memory bigint,
  total_time double,
  foreign key (job_summary_id) references job_summary (id) on delete cascade
);

create table if not exists job_gpu_metrics (
  id bigint not null auto_increment primary key,
  job_node_id bigint not null,
  gpu_index varchar(16) not null,
  gpu_utilization decimal(5,2),
  gpu_used_memory bigint,
  gpu_total_memory bigint,
  foreign key (job_node_id) references job_nodes (id) on delete cascade
);
