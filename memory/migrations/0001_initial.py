import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("agents", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Archive",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("size", models.BigIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("event", models.CharField(max_length=40)),
                ("subject", models.CharField(blank=True, db_index=True, max_length=64)),
                ("agent_slug", models.CharField(blank=True, max_length=64)),
                ("request_uid", models.UUIDField(db_index=True, null=True)),
                ("sealed", models.TextField(blank=True)),
                (
                    "state",
                    models.CharField(
                        choices=[("pending", "Pending"), ("delivered", "Delivered"), ("failed", "Failed")],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("outcome", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempted_at", models.DateTimeField(null=True)),
                ("give_up_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="LedgerBinding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ledger", models.CharField(max_length=64)),
                ("key_check", models.CharField(max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="LedgerMark",
            fields=[
                ("uid", models.UUIDField(primary_key=True, serialize=False)),
            ],
        ),
        migrations.CreateModel(
            name="Scrub",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("started_at", models.DateTimeField()),
                ("finished", models.BooleanField()),
                ("next_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="ArchivePart",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("data", models.BinaryField()),
                (
                    "archive",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="parts", to="memory.archive"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Census",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("stamp", models.CharField(max_length=64)),
                ("counted_at", models.DateTimeField()),
                ("next_at", models.DateTimeField()),
                ("figures", models.JSONField()),
                (
                    "workspace",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="census", to="agents.workspace"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Conversation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=255)),
                ("stored_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("adopted", models.BooleanField(default=False)),
                ("run_key", models.CharField(blank=True, db_index=True, max_length=255)),
                ("message_count", models.PositiveIntegerField(default=0)),
                ("instruction_count", models.PositiveIntegerField(default=0)),
                ("token_count", models.BigIntegerField(default=0)),
                ("last_position", models.PositiveIntegerField(default=0)),
                ("last_turn", models.PositiveIntegerField(default=0)),
                ("segmented_turn", models.PositiveIntegerField(default=0)),
                ("summary_due_position", models.PositiveIntegerField(default=0)),
                ("agent_summary_position", models.PositiveIntegerField(default=0)),
                ("session_open", models.BooleanField(default=True)),
                ("session_started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("session_first_position", models.PositiveIntegerField(default=1)),
                ("active_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("terminated", models.BooleanField(default=False)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="conversations",
                        to="agents.agent",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=255)),
                ("title", models.TextField(blank=True)),
                ("text", models.TextField()),
                ("format", models.CharField(max_length=10)),
                ("metadata", models.JSONField(default=dict)),
                ("thread", models.CharField(blank=True, max_length=255)),
                ("tags", models.BinaryField(default=b"")),
                ("chunk_count", models.PositiveIntegerField()),
                ("last_chunk", models.BigIntegerField(default=0)),
                ("stored_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="documents",
                        to="agents.collection",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveIntegerField()),
                ("tokens", models.PositiveIntegerField()),
                ("terms", models.BinaryField()),
                ("text", models.TextField()),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="agents.collection",
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="chunks", to="memory.document"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Fact",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.UUIDField(db_index=True, default=uuid.uuid4)),
                ("text", models.TextField()),
                ("fingerprint", models.BigIntegerField(db_index=True)),
                ("definition", models.CharField(blank=True, max_length=64)),
                (
                    "category",
                    models.CharField(
                        choices=[("fact", "Fact"), ("preference", "Preference")], default="fact", max_length=10
                    ),
                ),
                (
                    "origin",
                    models.CharField(
                        choices=[("builtin", "Built-in"), ("model", "Model"), ("api", "App"), ("member", "Member")],
                        max_length=10,
                    ),
                ),
                ("attributes", models.JSONField(default=dict)),
                ("metadata", models.JSONField(default=dict)),
                ("confidence", models.FloatField(default=1.0)),
                ("valid_from", models.DateTimeField(default=django.utils.timezone.now)),
                ("valid_until", models.DateTimeField(null=True)),
                ("corrected", models.BooleanField(default=False)),
                ("expires_at", models.DateTimeField(null=True)),
                ("confirmed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("stored_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "superseded_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="supersedes",
                        to="memory.fact",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("actor", models.CharField(max_length=254)),
                (
                    "format",
                    models.CharField(
                        choices=[
                            ("export", "Memory Console export"),
                            ("csv", "Chat log, CSV"),
                            ("jsonl", "Chat log, JSONL"),
                            ("json", "Chat log, JSON"),
                            ("chatgpt", "ChatGPT conversations"),
                            ("mem0", "mem0 memories"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("receiving", "Receiving"),
                            ("reading", "Reading"),
                            ("ready", "Ready to start"),
                            ("running", "Running"),
                            ("completed", "Completed"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="receiving",
                        max_length=10,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("changed_at", models.DateTimeField(auto_now=True)),
                ("agent_slug", models.CharField(blank=True, max_length=64)),
                ("user_id", models.CharField(blank=True, max_length=255)),
                ("zone", models.CharField(default="UTC", max_length=64)),
                ("date_order", models.CharField(blank=True, max_length=12)),
                ("include_erased", models.BooleanField(default=False)),
                ("size", models.BigIntegerField()),
                ("bytes_read", models.BigIntegerField(default=0)),
                ("records_read", models.BigIntegerField(default=0)),
                ("all_staged", models.BooleanField(default=False)),
                ("dates", models.JSONField(default=dict)),
                ("trend", models.BigIntegerField(default=0)),
                ("undated", models.BigIntegerField(default=0)),
                ("targets", models.JSONField(default=dict)),
                ("found", models.JSONField(default=dict)),
                ("added", models.JSONField(default=dict)),
                ("present", models.JSONField(default=dict)),
                ("done", models.BigIntegerField(default=0)),
                ("skipped", models.JSONField(default=dict)),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="imports", to="agents.workspace"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Measure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("subject", models.CharField(max_length=64)),
                (
                    "kind",
                    models.CharField(
                        choices=[("hold", "Legal hold"), ("restriction", "Restriction"), ("objection", "Objection")],
                        max_length=12,
                    ),
                ),
                ("active", models.BooleanField()),
                ("reason", models.TextField(blank=True)),
                ("actor", models.CharField(max_length=254)),
                ("changed_at", models.DateTimeField()),
                (
                    "workspace",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="measures",
                        to="agents.workspace",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=255)),
                ("position", models.PositiveIntegerField()),
                ("turn", models.PositiveIntegerField(null=True)),
                ("role", models.CharField(max_length=10)),
                ("name", models.TextField(blank=True)),
                ("text", models.TextField(blank=True)),
                ("raw", models.TextField(blank=True)),
                ("metadata", models.JSONField(null=True)),
                ("fingerprint", models.BigIntegerField()),
                ("tokens", models.PositiveIntegerField()),
                ("encoding", models.CharField(max_length=12)),
                ("created_at", models.DateTimeField()),
                ("stored_at", models.DateTimeField()),
                ("instruction", models.BooleanField(default=False)),
                ("echo", models.BooleanField(default=False)),
                ("withheld", models.BooleanField(default=False)),
                ("discard", models.BooleanField(default=False)),
                ("fleeting", models.BooleanField(default=False)),
                ("imported", models.BooleanField(default=False)),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="messages",
                        to="memory.conversation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Evidence",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("message_key", models.CharField(max_length=255)),
                ("quote", models.TextField(blank=True)),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="evidence", to="memory.conversation"
                    ),
                ),
                (
                    "fact",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="evidence",
                        to="memory.fact",
                    ),
                ),
                (
                    "message",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="evidence",
                        to="memory.message",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PrivacyRequest",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.UUIDField(default=uuid.uuid4, unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("access", "Access"),
                            ("rectification", "Rectification"),
                            ("erasure", "Erasure"),
                            ("restriction", "Restriction"),
                            ("objection", "Objection"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("running", "Running"),
                            ("completed", "Completed"),
                            ("no_data", "No data held"),
                            ("refused", "Refused"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("waiting_for", models.CharField(blank=True, max_length=10)),
                ("subjects", models.JSONField(default=list)),
                ("agent_slug", models.CharField(blank=True, max_length=64)),
                ("actor", models.CharField(max_length=254)),
                ("approver", models.CharField(blank=True, max_length=254)),
                (
                    "identity_check",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("signed_in", "They were signed in to the app"),
                            ("email", "They answered from the address on record"),
                            ("details", "They gave details that only they would know"),
                            ("document", "They showed an identity document"),
                        ],
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField()),
                ("extended_months", models.PositiveSmallIntegerField(default=0)),
                ("confirmed_at", models.DateTimeField(null=True)),
                ("newest_person", models.BigIntegerField(default=0)),
                ("started_at", models.DateTimeField(null=True)),
                ("emptied_at", models.DateTimeField(null=True)),
                ("closed_at", models.DateTimeField(null=True)),
                ("contact", models.TextField(blank=True)),
                ("extension", models.TextField(blank=True)),
                ("refusal", models.TextField(blank=True)),
                ("counts", models.JSONField(default=dict)),
                ("receipt", models.JSONField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="agents.agent"
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="privacy_requests",
                        to="agents.workspace",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Person",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("held", models.BooleanField(default=False)),
                ("restricted", models.BooleanField(default=False)),
                ("objected", models.BooleanField(default=False)),
                ("key", models.CharField(max_length=255)),
                ("digest", models.CharField(db_index=True, max_length=64)),
                ("name", models.TextField(blank=True)),
                ("email", models.TextField(blank=True)),
                ("plan", models.TextField(blank=True)),
                ("timezone", models.CharField(blank=True, max_length=64)),
                ("language", models.TextField(blank=True)),
                ("attributes", models.JSONField(default=dict)),
                ("preferences", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("stored_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "workspace",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="people",
                        to="agents.workspace",
                    ),
                ),
                (
                    "erasure",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.privacyrequest",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="archive",
            name="request",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="archives", to="memory.privacyrequest"
            ),
        ),
        migrations.CreateModel(
            name="Removal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("document", models.BigIntegerField()),
                ("subject", models.CharField(blank=True, db_index=True, max_length=64)),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="removals", to="agents.store"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=255)),
                ("workflow", models.CharField(blank=True, max_length=255)),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ends_at", models.DateTimeField(db_index=True)),
                ("completed", models.BooleanField(default=False)),
                (
                    "workspace",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="agents.workspace",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Segment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("first_turn", models.PositiveIntegerField()),
                ("first_new_turn", models.PositiveIntegerField()),
                ("last_turn", models.PositiveIntegerField()),
                (
                    "outcome",
                    models.CharField(
                        choices=[("pending", "Pending"), ("extracted", "Extracted"), ("no_source", "No Source")],
                        max_length=10,
                    ),
                ),
                ("rejections", models.JSONField(default=dict)),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="segments",
                        to="memory.conversation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SkippedRow",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.BigIntegerField()),
                ("cause", models.TextField()),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="skips",
                        to="memory.import",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Space",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("held", models.BooleanField(default=False)),
                ("restricted", models.BooleanField(default=False)),
                ("objected", models.BooleanField(default=False)),
                ("pooled", models.BooleanField(default=False)),
                ("generation", models.BigIntegerField(default=0)),
                ("revision", models.BigIntegerField(default=0)),
                ("embedder", models.CharField(blank=True, max_length=255)),
                ("stored_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("active_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="spaces",
                        to="agents.agent",
                    ),
                ),
                (
                    "erasure",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.privacyrequest",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="spaces",
                        to="memory.person",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="message",
            name="space",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="messages", to="memory.space"
            ),
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("embed", "Embedding"),
                            ("extract", "Fact extraction"),
                            ("conversation_summary", "Conversation summary"),
                            ("agent_summary", "Agent summary"),
                            ("discard", "Session clean-up"),
                            ("expire", "Retention"),
                            ("erase", "Erasure"),
                            ("export", "Export"),
                            ("deliver", "Webhook delivery"),
                            ("index", "Collection indexing"),
                            ("import", "Import"),
                        ],
                        max_length=20,
                    ),
                ),
                ("lane", models.CharField(db_index=True, max_length=48)),
                ("deferred", models.BooleanField(default=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("run_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("lease", models.UUIDField(null=True)),
                ("resend_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("strikes", models.PositiveIntegerField(default=0)),
                ("backend", models.CharField(blank=True, max_length=80)),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "conversation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="memory.conversation",
                    ),
                ),
                (
                    "delivery",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="memory.delivery",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="memory.import"
                    ),
                ),
                (
                    "store",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="agents.store"
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="agents.workspace"
                    ),
                ),
                (
                    "request",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="memory.privacyrequest",
                    ),
                ),
                (
                    "segment",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="memory.segment"
                    ),
                ),
                (
                    "space",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="memory.space"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="fact",
            name="space",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="facts", to="memory.space"
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="space",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="documents", to="memory.space"
            ),
        ),
        migrations.AddField(
            model_name="conversation",
            name="space",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="conversations", to="memory.space"
            ),
        ),
        migrations.CreateModel(
            name="StagedRow",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.BigIntegerField()),
                ("kind", models.CharField(max_length=16)),
                ("subject", models.CharField(max_length=64)),
                ("agent_slug", models.CharField(max_length=64)),
                ("day_first", models.DateTimeField()),
                ("month_first", models.DateTimeField()),
                ("thread", models.BigIntegerField(default=0)),
                ("likeness", models.BigIntegerField(default=0)),
                ("repeat", models.BigIntegerField(default=0)),
                ("size", models.PositiveIntegerField()),
                ("data", models.TextField()),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="staged",
                        to="memory.import",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Summary",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.UUIDField(default=uuid.uuid4)),
                (
                    "kind",
                    models.CharField(choices=[("conversation", "Conversation"), ("agent", "Agent")], max_length=12),
                ),
                ("version", models.PositiveIntegerField()),
                ("first_position", models.PositiveIntegerField()),
                ("last_position", models.PositiveIntegerField()),
                ("text", models.TextField(blank=True)),
                ("digest", models.JSONField(default=dict)),
                ("tokens", models.PositiveIntegerField()),
                ("origin", models.CharField(choices=[("builtin", "Built-in"), ("model", "Model")], max_length=10)),
                ("covers_until", models.DateTimeField()),
                ("stored_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="summaries",
                        to="memory.conversation",
                    ),
                ),
                (
                    "space",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="summaries",
                        to="memory.space",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Extract",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uid", models.UUIDField(default=uuid.uuid4)),
                (
                    "kind",
                    models.CharField(
                        choices=[("entity", "Entity"), ("tool_result", "Tool Result"), ("fact", "Fact")], max_length=12
                    ),
                ),
                ("text", models.TextField()),
                ("created_at", models.DateTimeField()),
                (
                    "message",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="memory.message"
                    ),
                ),
                (
                    "summary",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="extracts", to="memory.summary"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.BigIntegerField()),
                ("live", models.BooleanField(default=True)),
                ("kind", models.PositiveSmallIntegerField()),
                ("thread", models.BigIntegerField()),
                ("position", models.PositiveIntegerField()),
                ("at", models.FloatField()),
                ("from_agent", models.BooleanField(default=False)),
                ("traits", models.PositiveSmallIntegerField(default=0)),
                ("speaker", models.BinaryField(default=b"")),
                ("addressee", models.BinaryField(default=b"")),
                ("terms", models.BinaryField(default=b"")),
                ("embedder", models.CharField(blank=True, max_length=255)),
                ("passages", models.PositiveSmallIntegerField(default=0)),
                ("vectors", models.BinaryField(default=b"")),
                (
                    "extract",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entry",
                        to="memory.extract",
                    ),
                ),
                (
                    "fact",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="entry", to="memory.fact"
                    ),
                ),
                (
                    "message",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entry",
                        to="memory.message",
                    ),
                ),
                (
                    "space",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="memory.space",
                    ),
                ),
                (
                    "summary",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entry",
                        to="memory.summary",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tombstone",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.agent"
                    ),
                ),
                (
                    "space",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.space"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Trace",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("MemoryWrite", "Write"),
                            ("MemoryRead", "Read"),
                            ("MemoryRetrieved", "Retrieved"),
                            ("MemoryDegraded", "Degraded"),
                            ("MemoryEvicted", "Evicted"),
                        ],
                        max_length=16,
                    ),
                ),
                ("at", models.DateTimeField(db_index=True)),
                ("agent_name", models.CharField(blank=True, max_length=64)),
                ("run_key", models.CharField(blank=True, db_index=True, max_length=255)),
                ("step_key", models.CharField(blank=True, max_length=255)),
                ("conversation_key", models.CharField(blank=True, max_length=255)),
                ("details", models.JSONField()),
                (
                    "space",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="traces", to="memory.space"
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="traces",
                        to="agents.workspace",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="UploadPart",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("data", models.BinaryField()),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="parts",
                        to="memory.import",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Value",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("bucket", models.CharField(max_length=64)),
                ("key", models.CharField(max_length=255)),
                ("value", models.TextField()),
                ("etag", models.CharField(max_length=32)),
                ("expires_at", models.DateTimeField(null=True)),
                ("updated_at", models.DateTimeField()),
                ("memory_type", models.CharField(max_length=10)),
                ("scope", models.CharField(max_length=10)),
                ("namespace", models.CharField(max_length=255)),
                ("workflow", models.CharField(blank=True, max_length=255)),
                ("writer", models.CharField(max_length=64)),
                (
                    "owner",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.agent"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="state", to="memory.run"
                    ),
                ),
                (
                    "space",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="state", to="memory.space"
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="state",
                        to="agents.workspace",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Vector",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("data", models.BinaryField()),
                (
                    "chunk",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="vectors", to="memory.chunk"
                    ),
                ),
                (
                    "store",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="vectors",
                        to="agents.store",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Webhook",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("slug", models.SlugField(max_length=64)),
                ("url", models.CharField(max_length=2000)),
                ("encrypted_secret", models.TextField()),
                ("events", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="webhooks", to="agents.workspace"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="delivery",
            name="webhook",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="deliveries", to="memory.webhook"
            ),
        ),
        migrations.AddIndex(
            model_name="chunk",
            index=models.Index(fields=["collection", "id"], name="chunk_pages"),
        ),
        migrations.AddIndex(
            model_name="measure",
            index=models.Index(fields=["workspace", "changed_at"], name="measure_pages"),
        ),
        migrations.AddConstraint(
            model_name="measure",
            constraint=models.UniqueConstraint(fields=("workspace", "subject", "kind"), name="one_measure"),
        ),
        migrations.AddConstraint(
            model_name="evidence",
            constraint=models.UniqueConstraint(fields=("fact", "conversation", "message_key"), name="one_source"),
        ),
        migrations.AddIndex(
            model_name="privacyrequest",
            index=models.Index(fields=["workspace", "status", "due_at"], name="request_deadlines"),
        ),
        migrations.AddIndex(
            model_name="privacyrequest",
            index=models.Index(fields=["workspace", "closed_at"], name="closed_requests"),
        ),
        migrations.AddIndex(
            model_name="person",
            index=models.Index(
                condition=models.Q(("erasure__isnull", False)), fields=["erasure"], name="people_being_erased"
            ),
        ),
        migrations.AddConstraint(
            model_name="person",
            constraint=models.UniqueConstraint(fields=("workspace", "key"), name="one_person_key"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["workspace", "id"], name="run_pages"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(fields=("workspace", "key"), name="one_run_key"),
        ),
        migrations.AddConstraint(
            model_name="segment",
            constraint=models.UniqueConstraint(fields=("conversation", "last_turn"), name="one_segment"),
        ),
        migrations.AddIndex(
            model_name="skippedrow",
            index=models.Index(fields=["source", "id"], name="skipped_pages"),
        ),
        migrations.AddIndex(
            model_name="space",
            index=models.Index(fields=["agent", "active_at"], name="space_by_activity"),
        ),
        migrations.AddIndex(
            model_name="space",
            index=models.Index(fields=["agent", "embedder"], name="space_embedders"),
        ),
        migrations.AddIndex(
            model_name="space",
            index=models.Index(fields=["active_at"], name="all_spaces_by_activity"),
        ),
        migrations.AddIndex(
            model_name="space",
            index=models.Index(
                condition=models.Q(("erasure__isnull", False)), fields=["erasure"], name="spaces_being_erased"
            ),
        ),
        migrations.AddConstraint(
            model_name="space",
            constraint=models.UniqueConstraint(fields=("agent", "person"), name="one_space_a_user"),
        ),
        migrations.AddConstraint(
            model_name="space",
            constraint=models.UniqueConstraint(
                condition=models.Q(("pooled", True)), fields=("agent",), name="one_pool"
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["space", "fingerprint"], name="message_repeats"),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["space", "created_at"], name="message_ages"),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["conversation", "turn"], name="message_turns"),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("instruction", True)), fields=["conversation", "instruction"], name="prompts"
            ),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.UniqueConstraint(fields=("conversation", "position"), name="one_message_position"),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.UniqueConstraint(fields=("conversation", "key"), name="one_message_key"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["workspace", "state"], name="job_states"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(condition=models.Q(("deferred", True)), fields=["kind", "resend_at"], name="backlog"),
        ),
        migrations.AddIndex(
            model_name="fact",
            index=models.Index(
                condition=models.Q(("expires_at__isnull", False)), fields=["expires_at"], name="expiring"
            ),
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(fields=["collection", "id"], name="document_pages"),
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(fields=("collection", "key"), name="one_document_key"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("session_open", True)), fields=["agent", "active_at"], name="open_sessions"
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["agent", "active_at"], name="conversation_by_activity"),
        ),
        migrations.AddConstraint(
            model_name="conversation",
            constraint=models.UniqueConstraint(fields=("agent", "key"), name="one_conversation_key"),
        ),
        migrations.AddIndex(
            model_name="stagedrow",
            index=models.Index(fields=["source", "subject", "day_first", "id"], name="staged_day_first"),
        ),
        migrations.AddIndex(
            model_name="stagedrow",
            index=models.Index(fields=["source", "subject", "month_first", "id"], name="staged_month_first"),
        ),
        migrations.AddIndex(
            model_name="stagedrow",
            index=models.Index(fields=["source", "thread"], name="staged_threads"),
        ),
        migrations.AddIndex(
            model_name="stagedrow",
            index=models.Index(fields=["source", "likeness", "repeat"], name="staged_repeats"),
        ),
        migrations.AddIndex(
            model_name="summary",
            index=models.Index(fields=["space", "kind", "version"], name="agent_summaries"),
        ),
        migrations.AddIndex(
            model_name="summary",
            index=models.Index(fields=["conversation", "kind", "version"], name="conversation_summaries"),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["space", "revision"], name="entry_changes"),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["space", "id"], name="entry_pages"),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("live", True)), fields=["space", "embedder", "id"], name="entry_embedders"
            ),
        ),
        migrations.AddConstraint(
            model_name="tombstone",
            constraint=models.UniqueConstraint(fields=("agent", "digest"), name="one_tombstone"),
        ),
        migrations.AddIndex(
            model_name="trace",
            index=models.Index(fields=["workspace", "at"], name="trace_pages"),
        ),
        migrations.AddIndex(
            model_name="trace",
            index=models.Index(fields=["workspace", "kind", "at"], name="traces_of_a_kind"),
        ),
        migrations.AddConstraint(
            model_name="uploadpart",
            constraint=models.UniqueConstraint(fields=("source", "number"), name="one_upload_part"),
        ),
        migrations.AddIndex(
            model_name="value",
            index=models.Index(fields=["bucket", "updated_at"], name="state_by_age"),
        ),
        migrations.AddIndex(
            model_name="value",
            index=models.Index(fields=["workspace", "updated_at"], name="state_pages"),
        ),
        migrations.AddIndex(
            model_name="value",
            index=models.Index(
                condition=models.Q(("expires_at__isnull", False)), fields=["expires_at"], name="expiring_state"
            ),
        ),
        migrations.AddConstraint(
            model_name="value",
            constraint=models.UniqueConstraint(fields=("bucket", "key"), name="one_state_key"),
        ),
        migrations.AddConstraint(
            model_name="vector",
            constraint=models.UniqueConstraint(fields=("store", "chunk"), name="one_vector"),
        ),
        migrations.AddConstraint(
            model_name="webhook",
            constraint=models.UniqueConstraint(fields=("workspace", "slug"), name="one_webhook_slug"),
        ),
    ]
