// A Django project with the stock apps, and one migration of its own that has what a group gets in the way of.
import { runDriver } from "./drivers";

const migration = `
from django.db import migrations, models
class Migration(migrations.Migration):
    operations = [
        migrations.CreateModel("Order", [
            ("id", models.AutoField(primary_key=True)), ("label", models.TextField()), ("placed", models.DateTimeField())]),
        migrations.RunSQL([
            "CREATE FUNCTION shout(word TEXT) RETURNS TEXT RETURN UPPER(word)",
            "CREATE TRIGGER loud BEFORE INSERT ON store_order FOR EACH ROW SET NEW.label = shout(NEW.label)",
            "CREATE TEMPORARY TABLE staged (n INT) ENGINE=MEMORY", "INSERT INTO staged VALUES (1)",
            "CREATE TABLE plugin_data (n INT) ENGINE=MyISAM", "INSERT INTO plugin_data SELECT n FROM staged"]),
    ]
`;

const models = `
from django.db import models
class Order(models.Model):
    id, label, placed = models.AutoField(primary_key=True), models.TextField(), models.DateTimeField()
`;

const program = (label: string) => (databases: string) => `
import datetime, os, pathlib, django, django.conf, django.core.management
app = pathlib.Path(__file__).parent / "store"
(app / "migrations").mkdir(parents=True)
for name, text in ${JSON.stringify({ "models.py": models, "migrations/__init__.py": "", "migrations/0001_initial.py": migration })}.items():
    (app / name).write_text(text)
${databases}
apps = ["django.contrib.contenttypes", "django.contrib.auth", "django.contrib.sessions", "store"]
django.conf.settings.configure(DATABASES=DATABASES, INSTALLED_APPS=apps, USE_TZ=True, TIME_ZONE="Europe/Berlin")
django.setup()
django.core.management.call_command("migrate", verbosity=0)
from django.contrib.auth.models import User
from store.models import Order
User.objects.create(username=${JSON.stringify(label)})
Order.objects.create(label=${JSON.stringify(label)}, placed=datetime.datetime(2030, 6, 30, 22, 30, tzinfo=datetime.UTC))
print(*Order.objects.filter(placed__date=datetime.date(2030, 7, 1)).order_by("id").values_list("label", flat=True))
`;

/** Migrates, adds an order just after midnight in Berlin, and returns the labels of that day's orders. */
export const placeOrder = (secret: Record<string, string>, label: string) =>
    runDriver("Django", secret, program(label));
